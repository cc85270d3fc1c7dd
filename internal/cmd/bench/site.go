package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/tfcli"
)

// The source address is all that differs between the contenders.
const header = `terraform {
  required_providers {
    aws = { source = %q }
  }
}

variable "image" {}
`

// Stacks are written out one by one. With count, Terraform relates every
// instance to every other, and its own time would drown the provider's.
const stack = `
resource "aws_sagemaker_model" "s%[1]d" {
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"
  primary_container {
    image = var.image
  }
  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_sagemaker_endpoint_configuration" "s%[1]d" {
  production_variants {
    variant_name           = "main"
    model_name             = aws_sagemaker_model.s%[1]d.name
    instance_type          = "ml.m5.large"
    initial_instance_count = 1
  }
  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_sagemaker_endpoint" "s%[1]d" {
  name                 = "stack-%[1]d"
  endpoint_config_name = aws_sagemaker_endpoint_configuration.s%[1]d.name
}
`

// site is one contender's initialised workspace, with a simulator of its own.
type site struct {
	workspace *tfcli.Workspace
	sim       *simulator.Server
	stacks    int
	calls     atomic.Int64
	// created is when the latest CreateEndpoint arrived.
	created atomic.Pointer[time.Time]
}

// sample is what one command cost.
type sample struct {
	elapsed time.Duration
	calls   int64
	// largest is the peak resident memory, in bytes, of the largest process.
	largest int64
	// provider is filled in only for a metered contender.
	provider usage
}

// open prepares a site, which the caller must close.
func (b bench) open(ctx context.Context, c contender, stacks int, service simulator.Options) (_ *site, err error) {
	s := &site{stacks: stacks}
	service.DiscardCalls = true
	s.sim, err = simulator.Start("", service)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	s.sim.Intercept(func(call simulator.Call) *simulator.Fault {
		s.calls.Add(1)
		if call.Operation == "CreateEndpoint" {
			s.created.Store(&call.Time)
		}
		return nil
	})

	o := c.install
	o.CLI, o.EndpointURL = b.cli, s.sim.URL
	o.Dir, err = os.MkdirTemp(b.dir, "site")
	if err != nil {
		return nil, err
	}
	s.workspace, err = tfcli.New(o)
	if err != nil {
		return nil, err
	}
	var config strings.Builder
	fmt.Fprintf(&config, header, c.source)
	for i := range stacks {
		fmt.Fprintf(&config, stack, i)
	}
	if err := s.workspace.Write("main.tf", config.String()); err != nil {
		return nil, err
	}
	_, err = s.workspace.Succeed(ctx, "init")
	return s, err
}

func (s *site) close() { s.sim.Close() }

// measure runs a command that must succeed.
func (s *site) measure(ctx context.Context, args ...string) (sample, error) {
	cmd := s.workspace.Command(ctx, args...)
	calls, start := s.calls.Load(), time.Now()
	out, err := cmd.CombinedOutput()
	m := sample{elapsed: time.Since(start), calls: s.calls.Load() - calls}
	if err != nil {
		return m, fmt.Errorf("%s: %w; its output ends:\n%s", args[0], err, out[max(0, len(out)-3000):])
	}
	m.largest = peakMemory(cmd.ProcessState)
	m.provider, err = takeUsage(filepath.Join(s.workspace.Dir, usageFile))
	return m, err
}

// plan measures a plan, which must be empty.
func (s *site) plan(ctx context.Context) (sample, error) {
	return s.measure(ctx, "plan", "-detailed-exitcode")
}

// apply measures an apply of an image, after which every endpoint must serve it.
func (s *site) apply(ctx context.Context, tag string) (sample, error) {
	image := "123456789012.dkr.ecr.us-east-1.amazonaws.com/bench:" + tag
	if err := s.workspace.Write("terraform.tfvars", fmt.Sprintf("image = %q\n", image)); err != nil {
		return sample{}, err
	}
	m, err := s.measure(ctx, "apply", "-auto-approve")
	if err != nil {
		return m, err
	}
	for i := range s.stacks {
		endpoint, _ := s.sim.Region("us-east-1").Endpoint(fmt.Sprintf("stack-%d", i))
		if len(endpoint.Variants) != 1 || endpoint.Variants[0].Image != image {
			return m, fmt.Errorf("after apply, stack-%d does not serve %s", i, image)
		}
	}
	return m, nil
}
