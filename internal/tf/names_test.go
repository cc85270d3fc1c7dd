package tf

import (
	"strings"
	"testing"
)

func TestGeneratedNamesAreUniqueAndKeepTheirPrefix(t *testing.T) {
	prefix, seen := strings.Repeat("p", LongestName-suffixLength), map[string]bool{}
	for range 10_000 {
		name := generateName(prefix)
		if seen[name] || len(name) > LongestName || !namePattern.MatchString(name) || prefixOf(name) != prefix {
			t.Fatalf("generated %q", name)
		}
		seen[name] = true
	}
}
