package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

type settings struct {
	address string
	options simulator.Options
	denied  []string
	// servers maps images and artifacts to model servers.
	servers map[string]string
	// quotas are by instance type.
	quotas map[string]int
}

func parseFlags(args []string, usage io.Writer) (settings, error) {
	s := settings{options: simulator.Options{DiscardCalls: true}, servers: map[string]string{}, quotas: map[string]int{}}
	o, d := &s.options, &s.options.Durations
	flags := flag.NewFlagSet("simulator", flag.ContinueOnError)
	flags.SetOutput(usage)
	flags.StringVar(&s.address, "addr", "127.0.0.1:4577", "loopback `address` to listen on; port 0 picks a free one")
	flags.DurationVar(&d.Create, "create", time.Second, "time that a create takes")
	flags.DurationVar(&d.Update, "update", time.Second, "time that an update takes")
	flags.DurationVar(&d.Rollback, "rollback", time.Second, "time that a rollback takes")
	flags.DurationVar(&d.Scale, "scale", time.Second, "time that a change of capacity takes")
	flags.DurationVar(&d.Delete, "delete", time.Second, "time that a delete takes")
	flags.DurationVar(&d.Minute, "minute", 0, "time that a minute takes, in metrics and in a deployment's waits")
	flags.DurationVar(&d.Bake, "bake", 0, "time that each stage of a deployment takes, whatever its wait")
	flags.DurationVar(&o.Latency, "latency", 0, "time added to every call")
	flags.Float64Var(&o.RateLimit, "rate-limit", 0, "`calls` a second per operation and region; 0 is no limit")
	hasPublishedLimits := flags.Bool("published-limits", false, "limit the rate of the operations for which AWS has published a limit")
	flags.IntVar(&o.Burst, "burst", 0, "`calls` allowed at once under the rate limit; 0 is one second's worth")
	flags.Func("quirks", "comma-separated `names` of unconfirmed behaviours to flip, or \"all\":\n"+strings.Join(quirkNames(), "\n"),
		func(list string) error { return setQuirks(&o.Quirks, list) })
	flags.Func("deny", "comma-separated IAM `actions` to deny, such as sagemaker:ListEndpoints,logs:*", func(list string) error {
		for action := range strings.SplitSeq(list, ",") {
			if !strings.Contains(action, ":") {
				return fmt.Errorf("%q is not of the form service:Action", action)
			}
			s.denied = append(s.denied, strings.TrimSpace(action))
		}
		return nil
	})
	flags.Func("quota", "`type=count`: a quota in us-east-1, of an instance type or of all, endpoint or serverless; can be repeated",
		func(pair string) (err error) {
			instanceType, count, _ := strings.Cut(pair, "=")
			s.quotas[instanceType], err = strconv.Atoi(count)
			return err
		})
	flags.Func("forward", "`image=URL` or s3://artifact=URL: a model server on loopback that answers in its place; can be repeated",
		func(pair string) error {
			at := strings.LastIndex(pair, "=")
			if at < 1 {
				return errors.New("want an image or an artifact, = and a URL, such as repo/churn:v2=http://127.0.0.1:8080")
			}
			s.servers[pair[:at]] = pair[at+1:]
			return nil
		})
	if err := flags.Parse(args); err != nil {
		return s, err
	}
	if flags.NArg() > 0 {
		return s, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	if min(d.Create, d.Update, d.Rollback, d.Scale, d.Delete, d.Minute, d.Bake, o.Latency) < 0 || o.RateLimit < 0 || o.Burst < 0 {
		return s, errors.New("times and rates cannot be negative")
	}
	if *hasPublishedLimits {
		o.RateLimits = simulator.PublishedRateLimits()
	}
	return s, nil
}

func quirkNames() []string {
	var names []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[simulator.Quirks]()) {
		names = append(names, field.Name)
	}
	return names
}

func setQuirks(quirks *simulator.Quirks, list string) error {
	for name := range strings.SplitSeq(list, ",") {
		name = strings.TrimSpace(name)
		if name == "all" {
			*quirks = simulator.AllQuirks()
			continue
		}
		field := reflect.ValueOf(quirks).Elem().FieldByNameFunc(func(field string) bool { return strings.EqualFold(field, name) })
		if !field.IsValid() {
			return fmt.Errorf("there is no quirk %q", name)
		}
		field.SetBool(true)
	}
	return nil
}
