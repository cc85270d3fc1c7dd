package awsclient

import (
	"regexp"
	"testing"
)

var spellings = map[string]string{
	"us-east-1": "us-east-1", "US-West-1c": "us-west-1",
	"us-east": "us-east-1", "us-west": "us-west-1", "EU-WEST": "eu-west-1", "eu-north": "eu-north-1",
	"us-gov-west-1a": "us-gov-west-1", "eusc-de-east-1": "eusc-de-east-1", "us-west-2-lax-1a": "us-west-2", "xx-newest-12": "xx-newest-12",
	"": "", "mars": "", "eu-south": "", "us-east-1.example.com": "", "us-east-1ab": "", "us_east_1": "",
}

func TestResolveRegion(t *testing.T) {
	for spelled, want := range spellings {
		if got, err := ResolveRegion(spelled); (err == nil) != (want != "") || (err == nil && got != want) {
			t.Errorf("%q resolves to %q (%v), want %q", spelled, got, err, want)
		}
	}
}

// A resolved region is safe in a host name, and resolves to itself.
func FuzzResolveRegion(f *testing.F) {
	for spelled := range spellings {
		f.Add(spelled)
	}
	label := regexp.MustCompile(`^[a-z][a-z0-9-]*[0-9]$`)
	f.Fuzz(func(t *testing.T, spelled string) {
		if region, err := ResolveRegion(spelled); err == nil {
			if again, err := ResolveRegion(region); err != nil || again != region || !label.MatchString(region) {
				t.Errorf("%q resolves to %q, and that to %q (%v)", spelled, region, again, err)
			}
		}
	})
}
