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

const region = "us-east-1"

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

// configuration is HCL that takes var.image, and the names of what must serve that image after an apply.
type configuration struct {
	hcl                   string
	endpoints, components []string
}

func stacksOf(n int) configuration {
	var c configuration
	var hcl strings.Builder
	for i := range n {
		c.endpoints = append(c.endpoints, fmt.Sprint("stack-", i))
		fmt.Fprintf(&hcl, stack, i)
	}
	c.hcl = hcl.String()
	return c
}

// site is one contender's initialised workspace, with a simulator of its own.
type site struct {
	workspace *tfcli.Workspace
	sim       *simulator.Server
	config    configuration
	calls     atomic.Int64
	describes atomic.Int64
	// created is when the latest CreateEndpoint arrived.
	created atomic.Pointer[time.Time]
}

// sample is what one command cost.
type sample struct {
	elapsed          time.Duration
	calls, describes int64
	throttled        int
	// largest is the peak resident memory, in bytes, of the largest process.
	largest int64
	// provider is filled in only for a metered contender.
	provider usage
}

// open prepares a site, which the caller must close.
func (b bench) open(ctx context.Context, c contender, config configuration, service simulator.Options) (_ *site, err error) {
	s := &site{}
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
		if strings.HasPrefix(call.Operation, "Describe") {
			s.describes.Add(1)
		}
		if call.Operation == "CreateEndpoint" {
			s.created.Store(&call.Time)
		}
		return nil
	})
	return s, b.furnish(ctx, s, c, config)
}

// furnish gives a site that has a simulator its initialised workspace.
func (b bench) furnish(ctx context.Context, s *site, c contender, config configuration) (err error) {
	o := c.install
	o.CLI, o.EndpointURL = b.cli, s.sim.URL
	o.Dir, err = os.MkdirTemp(b.dir, "site")
	if err != nil {
		return err
	}
	s.config = config
	s.workspace, err = tfcli.New(o)
	if err != nil {
		return err
	}
	if err := s.workspace.Write("main.tf", fmt.Sprintf(header, c.source)+config.hcl); err != nil {
		return err
	}
	_, err = s.workspace.Succeed(ctx, "init")
	return err
}

func (s *site) close() { s.sim.Close() }

// measure runs a command that must succeed.
func (s *site) measure(ctx context.Context, args ...string) (sample, error) {
	cmd := s.workspace.Command(ctx, args...)
	calls, described, throttled, start := s.calls.Load(), s.describes.Load(), s.sim.Throttled(), time.Now()
	out, err := cmd.CombinedOutput()
	m := sample{elapsed: time.Since(start), calls: s.calls.Load() - calls, describes: s.describes.Load() - described}
	m.throttled = s.sim.Throttled() - throttled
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

// apply measures an apply of an image, after which every endpoint and component must serve it.
func (s *site) apply(ctx context.Context, tag string) (sample, error) {
	image := "123456789012.dkr.ecr.us-east-1.amazonaws.com/bench:" + tag
	if err := s.workspace.Write("terraform.tfvars", fmt.Sprintf("image = %q\n", image)); err != nil {
		return sample{}, err
	}
	m, err := s.measure(ctx, "apply", "-auto-approve")
	if err != nil {
		return m, err
	}
	for _, name := range s.config.endpoints {
		if endpoint, _ := s.sim.Region(region).Endpoint(name); len(endpoint.Variants) != 1 || endpoint.Variants[0].Image != image {
			return m, fmt.Errorf("after apply, %s does not serve %s", name, image)
		}
	}
	for _, name := range s.config.components {
		if component, _ := s.sim.Region(region).Component(name); component.Image != image {
			return m, fmt.Errorf("after apply, %s does not serve %s", name, image)
		}
	}
	return m, nil
}
