// A little of each form that HotSpot prints.
export const memstatSeeds = () => ({
  lines: `c1 Arena usage A::a(()V): 557  357       3       x.Y::z (27 bytes)
100 [na 0 ra 90]c2 A::b((I)V): Hit MemLimit (limit: 1000 now: 1100)
c2 A::b((I)V): Hit MemLimit again (limit: 1000 now: 1200)
\x1b[1mc2 Arena usage A::b((I)V): 1300 [na 1 ra 2]\r
    210   64       4       a.B::c (13 bytes)   COMPILE SKIPPED: hit memory limit while compiling
`,
  table: `total NA RA result #nodes limit time type #rc thread method
4469K 65456B 2M oom 7 1024K 0.163 c2 1 0x00007f4e1c104510 B::b(()V)
ctyp total ra node #nodes result limit time id thread method
c1 900 800 100 - ok - 0.250 12 0x00007f4e1c104510 L/0x0001::run(()V)
`,
  phases: `c2 (22) A::b((I)V): Hit MemLimit - limit: 10 now: 20
c2 (22) (oom) Arena usage A::b((I)V): Total Usage: 30 [ra 20, node 10]
--- Arena Usage by Arena Type and compilation phase, at arena usage peak of 30 ---
    Phase      Total   ra node
    none          10   10    0
    parse         20   10   10
--- Allocation timelime by phase ---
`,
  records: `Method              : A::b((I)V)
Compiler            : c2
Arena Usage at peak : 4159216 (3.97M)
Nodes at peak       : 700
Compile ID          : 22
Result              : oom (limit was: 1000)
Timestamp           : 0.490
`,
});
