add_part(heap USES base)
