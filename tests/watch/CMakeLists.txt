add_unit_tests(USES watch)
add_end_to_end_tests()
