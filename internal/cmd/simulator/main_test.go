package main

import (
	"context"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

func TestRunPrintsItsAddressAndStops(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	stop()
	var out strings.Builder
	if err := run(ctx, []string{"-addr", "127.0.0.1:0"}, &out, io.Discard); err != nil {
		t.Fatal(err)
	}
	if !regexp.MustCompile(`(?m)^export AWS_ENDPOINT_URL=http://127\.0\.0\.1:[1-9]\d+$`).MatchString(out.String()) {
		t.Errorf("no endpoint in:\n%s", &out)
	}
}

func TestFlags(t *testing.T) {
	s, err := parseFlags([]string{"-update", "1m", "-quirks", "emptypages,LowerCaseARNs", "-deny", "logs:*,sagemaker:ListTags"}, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	if s.options.Durations.Update != time.Minute || len(s.denied) != 2 ||
		s.options.Quirks != (simulator.Quirks{EmptyPages: true, LowerCaseARNs: true}) {
		t.Errorf("got %+v", s)
	}
	for _, bad := range []string{"-quirks=Sunny", "-deny=ListTags", "-create=-1s", "extra"} {
		if _, err := parseFlags([]string{bad}, io.Discard); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}
