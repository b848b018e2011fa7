add_part(classpath USES base PACKAGES libzip libdeflate libxxhash)
