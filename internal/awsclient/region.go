package awsclient

import (
	"fmt"
	"regexp"
	"strings"
)

var regionAliases = map[string]string{
	"us-east": "us-east-1", "us-west": "us-west-1", "eu-west": "eu-west-1", "eu-north": "eu-north-1",
}

// regionOrZone matches by shape, not against a list, so that regions newer than
// the SDK work. After the region may come a zone letter or a Local Zone's name.
var regionOrZone = regexp.MustCompile(`^([a-z]{2,4}(?:-[a-z]+){1,2}-[1-9][0-9]?)(?:[a-z]|-[a-z]+-[0-9]+[a-z])?$`)

// ResolveRegion turns a region, an availability zone or an alias, in any letter
// case, into a region. With an error it returns the input in lower case.
func ResolveRegion(input string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(input))
	if region, ok := regionAliases[name]; ok {
		return region, nil
	}
	if m := regionOrZone.FindStringSubmatch(name); m != nil {
		return m[1], nil
	}
	return name, fmt.Errorf("%q is not a region (us-east-1), an availability zone (us-west-1c) or one of us-east, us-west, eu-west and "+
		"eu-north", input)
}

// SameRegion reports whether two spellings stand for one region.
func SameRegion(a, b string) bool {
	ra, _ := ResolveRegion(a)
	rb, _ := ResolveRegion(b)
	return ra == rb
}
