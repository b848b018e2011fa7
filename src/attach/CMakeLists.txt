add_part(attach USES base PACKAGES jansson libelf)
