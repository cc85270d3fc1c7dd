package budget

import (
	"context"
	_ "embed"
	"errors"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/servicequotas"
	"github.com/aws/aws-sdk-go-v2/service/servicequotas/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
)

const serviceCode = "sagemaker"

// The codes of the quotas that are not about one instance type.
const (
	totalCode       = "L-7A3DF611"
	perEndpointCode = "L-ED8DEE9B"
	concurrencyCode = "L-96300102"
)

// codeTable has a line for each instance type, with the code of its quota for endpoint usage.
//
//go:embed codes.tsv
var codeTable string

var codes = sync.OnceValue(func() map[string]string {
	byType := map[string]string{}
	for line := range strings.Lines(codeTable) {
		instanceType, code, _ := strings.Cut(strings.TrimSpace(line), "\t")
		byType[instanceType] = code
	}
	return byType
})

// list is a list of quotas, read only as far as is needed: SageMaker has twenty pages or more.
type list struct {
	source
	token *string
	ended bool
}

// directory looks each quota up once. A default counts only where the account has no value of its own.
// A lookup returns nil if there is no such quota, or it cannot be told.
type directory struct {
	aws *awsclient.Clients

	applied, defaults        source
	appliedList, defaultList list
	byCode, byName           map[string]*quota
}

func briefly(o *servicequotas.Options) { o.RetryMaxAttempts = attempts }

func (d *directory) ofType(ctx context.Context, instanceType string) *quota {
	if code, known := codes()[instanceType]; known {
		return d.get(ctx, code)
	}
	return d.search(ctx, instanceType+" for endpoint usage")
}

func (d *directory) get(ctx context.Context, code string) *quota {
	if known, asked := d.byCode[code]; asked {
		return known
	}
	var found *types.ServiceQuota
	answered := d.applied.ask(ctx, func() error {
		in := &servicequotas.GetServiceQuotaInput{ServiceCode: new(serviceCode), QuotaCode: &code}
		out, err := d.aws.Quotas().GetServiceQuota(ctx, in, briefly)
		if err == nil {
			found = out.Quota
		}
		return ignoreAbsent(err)
	})
	if answered && found == nil {
		d.defaults.ask(ctx, func() error {
			in := &servicequotas.GetAWSDefaultServiceQuotaInput{ServiceCode: new(serviceCode), QuotaCode: &code}
			out, err := d.aws.Quotas().GetAWSDefaultServiceQuota(ctx, in, briefly)
			if err == nil {
				found = out.Quota
			}
			return ignoreAbsent(err)
		})
	}
	d.byCode[code] = nil
	if found != nil {
		d.byCode[code] = &quota{ServiceQuota: *found}
	}
	return d.byCode[code]
}

func ignoreAbsent(err error) error {
	if _, absent := errors.AsType[*types.NoSuchResourceException](err); absent {
		return nil
	}
	return err
}

// search reads the lists as far as a name.
func (d *directory) search(ctx context.Context, name string) *quota {
	d.readUntil(ctx, name, &d.appliedList, func(token *string) ([]types.ServiceQuota, *string, error) {
		in := &servicequotas.ListServiceQuotasInput{ServiceCode: new(serviceCode), MaxResults: aws.Int32(100), NextToken: token}
		out, err := d.aws.Quotas().ListServiceQuotas(ctx, in, briefly)
		if err != nil {
			return nil, nil, err
		}
		return out.Quotas, out.NextToken, nil
	})
	if !d.appliedList.ended {
		return d.byName[name]
	}
	d.readUntil(ctx, name, &d.defaultList, func(token *string) ([]types.ServiceQuota, *string, error) {
		in := &servicequotas.ListAWSDefaultServiceQuotasInput{ServiceCode: new(serviceCode), MaxResults: aws.Int32(100), NextToken: token}
		out, err := d.aws.Quotas().ListAWSDefaultServiceQuotas(ctx, in, briefly)
		if err != nil {
			return nil, nil, err
		}
		return out.Quotas, out.NextToken, nil
	})
	return d.byName[name]
}

func (d *directory) readUntil(ctx context.Context, name string, l *list, next func(token *string) ([]types.ServiceQuota, *string, error)) {
	for d.byName[name] == nil && !l.ended && !l.failed {
		l.ask(ctx, func() error {
			page, token, err := next(l.token)
			for _, found := range page {
				if name := aws.ToString(found.QuotaName); d.byName[name] == nil {
					d.byName[name] = &quota{ServiceQuota: found}
				}
			}
			l.token, l.ended = token, err == nil && aws.ToString(token) == ""
			return err
		})
	}
}
