add_part(result USES base)
