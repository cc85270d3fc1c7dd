package wait_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/smithy-go"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// script waits on a probe that gives the statuses in turn, and then the last for
// ever. One that ends in Exception is given as an error. It returns when each probe came.
func script(ctx context.Context, statuses ...string) ([]time.Duration, error) {
	start := time.Now()
	var probes []time.Duration
	_, err := wait.For(ctx, wait.Spec[int]{
		What: "it", Done: []string{"InService"}, Failed: []string{"Failed"},
		Probe: func(context.Context) (int, wait.State, error) {
			status := statuses[min(len(probes), len(statuses)-1)]
			probes = append(probes, time.Since(start))
			if strings.HasSuffix(status, "Exception") {
				return 0, wait.State{}, &smithy.GenericAPIError{Code: status}
			}
			return 0, wait.State{Status: status, Reason: "because"}, nil
		},
	})
	return probes, err
}

func TestOutcomes(t *testing.T) {
	for want, statuses := range map[string][]string{
		"<nil>":                    {wait.Gone, "Creating", "ThrottlingException", "StatusOfTheFuture", "InService"},
		"it is Failed: because":    {"Creating", "Failed"},
		"it is not found: because": {wait.Gone},
		"AccessDeniedException":    {"Creating", "AccessDeniedException"},
		"timed out while waiting for it, which was last Creating: because": {"Creating", "ThrottlingException"},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			_, err := script(ctx, statuses...)
			if !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%v ends in %v, want %s", statuses, err, want)
			}
		})
	}
}

func TestPaceAndCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(10*time.Minute, cancel)
		start := time.Now()
		probes, err := script(ctx, "Creating")
		if !errors.Is(err, context.Canceled) || time.Since(start) != 10*time.Minute {
			t.Errorf("ended after %v with %v", time.Since(start), err)
		}
		if probes[1] >= time.Second {
			t.Errorf("the second probe came after %v", probes[1])
		}
		for i := 20; i < len(probes); i++ {
			if gap := probes[i] - probes[i-1]; gap < 3*time.Second || gap > 4*time.Second {
				t.Fatalf("probe %d came after %v", i, gap)
			}
		}
	})
}

func TestRetryIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, busy := time.Now(), &smithy.GenericAPIError{Code: "ConcurrentUpdateException"}
		err := wait.Retry(t.Context(), wait.Propagation, wait.On(apierr.Busy), func() error { return busy })
		if took := time.Since(start); !errors.Is(err, busy) || took < wait.Propagation || took > wait.Propagation+4*time.Second {
			t.Errorf("gave up after %v with %v", took, err)
		}
	})
}
