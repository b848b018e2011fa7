add_unit_tests(USES base)
