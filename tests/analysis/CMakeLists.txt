add_unit_tests(USES analysis)
