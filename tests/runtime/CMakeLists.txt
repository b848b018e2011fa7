add_unit_tests(USES runtime base)
