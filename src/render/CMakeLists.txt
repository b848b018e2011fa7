add_part(render USES result)
