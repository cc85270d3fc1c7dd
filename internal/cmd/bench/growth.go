package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

// The rows in this file count calls, to show that the cost of an apply follows the edit. They need no other provider.

// sharedStart is as much of a deployment's name as goes into the names of its models and configurations.
const sharedStart = "recommendations-production-eu-west-"

const deploymentHCL = `
resource "sagemaker_deployment" "d%d" {
  provider           = aws
  name               = %q
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"
  variant {
    image         = var.image
    instance_type = "ml.m5.large"
  }
}
`

const componentHostHCL = `
resource "sagemaker_deployment" "host" {
  provider           = aws
  name               = "host"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"
  variant {
    inference_components = true
    instance_type        = "ml.m5.24xlarge"
    instance_count       = %d
  }
}

resource "sagemaker_model" "shared" {
  provider           = aws
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"
  primary_container {
    image = var.image
  }
}
`

const componentHCL = `
resource "sagemaker_inference_component" "c%[1]d" {
  provider      = aws
  name          = "component-%[1]d"
  endpoint_name = sagemaker_deployment.host.name
  variant_name  = "AllTraffic"
  specification {
    model_name = sagemaker_model.shared.name
    compute_resource_requirements {
      min_memory_required_in_mb    = 1024
      number_of_cpu_cores_required = 1
    }
  }
  runtime_config {
    copy_count = 1
  }
}
`

// deployments has n of them, numbered from first. Each name is the pattern with the number in it.
func deployments(pattern string, first, n int) configuration {
	var c configuration
	var hcl strings.Builder
	for i := first; i < first+n; i++ {
		name := fmt.Sprintf(pattern, i)
		c.endpoints = append(c.endpoints, name)
		fmt.Fprintf(&hcl, deploymentHCL, i, name)
	}
	c.hcl = hcl.String()
	return c
}

func componentsOfOneModel(n int) configuration {
	var c configuration
	var hcl strings.Builder
	fmt.Fprintf(&hcl, componentHostHCL, 1+n/20)
	for i := range n {
		c.components = append(c.components, fmt.Sprint("component-", i))
		fmt.Fprintf(&hcl, componentHCL, i)
	}
	c.hcl = hcl.String()
	return c
}

func editBesideSimilarNames(ctx context.Context, b bench, r *report) error {
	others := 10 * b.stacks
	edited := deployments(sharedStart+"%d", others, 1)
	crowded, err := b.rollout(ctx, b.ours, edited, func(s *site) error { return b.deployOthers(ctx, s, others) })
	if err != nil {
		return err
	}
	alone, err := b.rollout(ctx, b.ours, edited, nil)
	if err != nil {
		return err
	}
	work := fmt.Sprintf("one edit beside %d deployments whose names share %d characters, against one alone", others, len(sharedStart))
	r.count(work, apiCalls, crowded, alone, atMost(200, "calls"))
	return nil
}

// deployOthers fills a site's account from other workspaces. Terraform's own time grows with the square of a state's size,
// so each has only a part.
func (b bench) deployOthers(ctx context.Context, s *site, n int) error {
	const perWorkspace = 100
	for first := 0; first < n; first += perWorkspace {
		other := &site{sim: s.sim}
		if err := b.furnish(ctx, other, b.ours, deployments(sharedStart+"%d", first, min(perWorkspace, n-first))); err != nil {
			return err
		}
		if _, err := other.apply(ctx, "v1"); err != nil {
			return err
		}
	}
	return nil
}

func rollOutSimilarNames(ctx context.Context, b bench, r *report) error {
	similar, err := b.rollout(ctx, b.ours, deployments(sharedStart+"%d", 0, b.stacks), nil)
	if err != nil {
		return err
	}
	distinct, err := b.rollout(ctx, b.ours, deployments("d%d-recommendations", 0, b.stacks), nil)
	if err != nil {
		return err
	}
	work := fmt.Sprintf("rollout of %d deployments whose names share %d characters, against distinct names", b.stacks, len(sharedStart))
	r.count(work, apiCalls, similar, distinct, ratioAtMost(1.2)) // each child of a namesake has its mark read once
	return nil
}

func rollOutComponents(ctx context.Context, b bench, r *report) error {
	few := max(1, b.stacks/10)
	large, err := b.rollout(ctx, b.ours, componentsOfOneModel(b.stacks), nil)
	if err != nil {
		return err
	}
	small, err := b.rollout(ctx, b.ours, componentsOfOneModel(few), nil)
	if err != nil {
		return err
	}
	work := fmt.Sprintf("rollout of %d components that share a model, against %d", b.stacks, few)
	r.count(work, describes, large, small, ratioAtMost(float64(11*b.stacks)/float64(10*few)))
	return nil
}

// rollout measures the edit of a configuration's image. crowd, if not nil, first fills the account with older objects.
func (b bench) rollout(ctx context.Context, c contender, config configuration, crowd func(*site) error) (sample, error) {
	s, err := b.open(ctx, c, config, simulator.Options{})
	if err != nil {
		return sample{}, err
	}
	defer s.close()
	if crowd != nil {
		if err := crowd(s); err != nil {
			return sample{}, err
		}
		// They must be older by AWS's clock, whose lists filter by the second.
		time.Sleep(time.Until(s.sim.Region(region).Now().Add(2 * time.Second)))
	}
	if _, err := s.apply(ctx, "v1"); err != nil {
		return sample{}, err
	}
	return s.apply(ctx, "v2")
}
