add_unit_tests(USES formats)
add_end_to_end_tests()
