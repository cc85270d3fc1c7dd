package budget

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/pricing"
	"github.com/aws/aws-sdk-go-v2/service/pricing/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
)

// price is that of an hour. The zero value is one that is not known.
type price struct {
	amount   float64
	currency string
}

type prices struct {
	mu sync.Mutex
	source
	aws    *awsclient.Clients
	byType map[string]price
}

func (p *prices) review(ctx context.Context, need Need) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var currency string
	for _, instanceType := range need.Before.Plus(need.After).Types() {
		if currency = p.of(ctx, instanceType).currency; currency == "" {
			return // a part of the sum would mislead
		}
	}
	before, after := p.sum(need.Before), p.sum(need.After)
	notice.Warn(ctx, fmt.Sprintf("List price of %s: %+.3f %s an hour", need.Endpoint, after-before, currency),
		"From %.3f (%s) to %.3f (%s), on demand in %s. Autoscaling, discounts, storage and traffic are not counted.",
		before, worded(need.Before), after, worded(need.After), p.aws.Region)
}

func worded(instances catalog.Instances) string { return cmp.Or(instances.String(), "no instances") }

func (p *prices) sum(instances catalog.Instances) (total float64) {
	for _, instanceType := range instances.Types() {
		total += float64(instances[instanceType]) * p.byType[instanceType].amount
	}
	return total
}

func (p *prices) of(ctx context.Context, instanceType string) price {
	home := priceListFor(p.aws.Region)
	known, asked := p.byType[instanceType]
	if asked || instanceType == "" || home == "" || !isBeside(p.aws, p.aws.Pricing().Options().BaseEndpoint) {
		return known
	}
	in := &pricing.GetProductsInput{ServiceCode: new("AmazonSageMaker")}
	for _, term := range [][2]string{{"regionCode", p.aws.Region}, {"component", "Hosting"}, {"instanceName", instanceType}} {
		in.Filters = append(in.Filters, types.Filter{Type: types.FilterTypeTermMatch, Field: &term[0], Value: &term[1]})
	}
	p.ask(ctx, func() error {
		out, err := p.aws.Pricing().GetProducts(ctx, in, func(o *pricing.Options) { o.Region, o.RetryMaxAttempts = home, attempts })
		if err == nil {
			p.byType[instanceType], err = hourly(out.PriceList)
		}
		return err
	})
	return p.byType[instanceType]
}

// priceListFor returns the region that serves a region's prices, or "".
func priceListFor(region string) string {
	switch area, _, _ := strings.Cut(region, "-"); {
	case area == "cn":
		return "cn-northwest-1"
	case area == "eusc", strings.Contains(region, "-gov-"), strings.Contains(region, "-iso"):
		return ""
	case area == "eu":
		return "eu-central-1"
	case area == "ap":
		return "ap-south-1"
	}
	return "us-east-1"
}

// hourly returns the one price that the products have. If they have several, it is not known which applies.
func hourly(products []string) (found price, _ error) {
	for _, text := range products {
		var product struct {
			Terms struct {
				OnDemand map[string]struct {
					PriceDimensions map[string]struct{ PricePerUnit map[string]string }
				}
			}
		}
		if err := json.Unmarshal([]byte(text), &product); err != nil {
			return price{}, err
		}
		for _, term := range product.Terms.OnDemand {
			for _, dimension := range term.PriceDimensions {
				for currency, spelled := range dimension.PricePerUnit {
					amount, err := strconv.ParseFloat(spelled, 64)
					if next := (price{amount, currency}); err != nil || (found != price{} && found != next) {
						return price{}, err
					}
					found = price{amount, currency}
				}
			}
		}
	}
	return found, nil
}
