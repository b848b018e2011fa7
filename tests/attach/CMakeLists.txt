add_unit_tests(USES attach)
add_end_to_end_tests()

# Prints vm_stack's answer, for stacks.test.mjs.
add_executable(attach_print_stack print_stack.c)
target_link_libraries(attach_print_stack PRIVATE attach)
