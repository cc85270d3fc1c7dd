package settings

import (
	"maps"
	"slices"
)

// NamedInRules are the settings that the package's rules go by.
var NamedInRules = slices.Concat(switches, clearedByNone, userLists, slices.Collect(maps.Keys(domainDefaults)))
