add_unit_tests(USES render)
