package budget

import (
	"regexp"
	"strings"
	"testing"
)

func TestEachTypeHasACodeOfItsOwn(t *testing.T) {
	row, typeOf := regexp.MustCompile(`^ml\.\w+\.\w+ L-[0-9A-F]{8}$`), map[string]string{}
	for instanceType, code := range codes() {
		if !row.MatchString(instanceType+" "+code) || typeOf[code] != "" {
			t.Errorf("%q has the code %q, which is malformed or is that of %q too", instanceType, code, typeOf[code])
		}
		typeOf[code] = instanceType
	}
	if lines := strings.Count(codeTable, "\n"); len(typeOf) != lines {
		t.Errorf("%d lines give %d codes", lines, len(typeOf))
	}
}
