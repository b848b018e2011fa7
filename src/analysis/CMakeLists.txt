add_part(analysis USES heap)
