add_unit_tests(USES analysis)
add_end_to_end_tests()
