package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// identity says how a resource is found within a region.
type identity struct {
	// keys are the attributes that identify it. Joined by slashes they are its
	// import ID, its id, and the end of its ARN.
	keys    []string
	arnType string // what precedes them in an ARN; "" if no ARN holds them
	// parse, if set, replaces that rule: it turns an import ID without its
	// region, or the resource part of an ARN, into the values of keys.
	parse func(id string) ([]string, error)
}

func byName(arnType string) identity { return identity{keys: []string{"name"}, arnType: arnType} }

// importRequest is what an import asked for, as far as only a read can check it.
type importRequest struct {
	Account string `json:"account,omitempty"`
}

// location is a parsed import ID.
type location struct {
	values          []string
	region, account string
}

func (i identity) sdk() *schema.ResourceIdentity {
	return &schema.ResourceIdentity{SchemaFunc: func() map[string]*schema.Schema {
		attrs := map[string]*schema.Schema{
			"region":     {Type: schema.TypeString, OptionalForImport: true, Description: "The region; by default, the provider's."},
			"account_id": {Type: schema.TypeString, OptionalForImport: true, Description: "The account. If given, it must be the provider's."},
		}
		for _, key := range i.keys {
			attrs[key] = &schema.Schema{Type: schema.TypeString, RequiredForImport: true, Description: "The resource's `" + key + "`."}
		}
		return attrs
	}}
}

func (i identity) store(d *schema.ResourceData, state shape.Value) error {
	data, err := d.Identity()
	if err != nil {
		return err
	}
	var errs []error
	for key, value := range i.of(state) {
		errs = append(errs, data.Set(key, value.AsString()))
	}
	return errors.Join(errs...)
}

func (i identity) of(state shape.Value) map[string]cty.Value {
	attrs := map[string]cty.Value{"account_id": cty.StringVal(accountOf(state))}
	for _, key := range append([]string{"region"}, i.keys...) {
		attrs[key] = cty.StringVal(state.Get(key).Str())
	}
	return attrs
}

func accountOf(state shape.Value) string {
	parsed, _ := arn.Parse(state.Get("arn").Str())
	return parsed.AccountID
}

// locate parses an ARN, or an ID that may end in @region.
func (i identity) locate(id string) (at location, err error) {
	rest, region, hasRegion := strings.Cut(strings.TrimSpace(id), "@")
	if hasRegion && region == "" {
		return at, errors.New("it has no region after the @")
	}
	at.region = region
	if arn.IsARN(rest) && i.arnType != "" {
		parsed, err := arn.Parse(rest)
		if err != nil {
			return at, err
		}
		tail, ok := strings.CutPrefix(parsed.Resource, i.arnType+"/")
		if !ok || parsed.Service != "sagemaker" {
			return at, fmt.Errorf("it is not the ARN of a SageMaker %s", i.arnType)
		}
		if hasRegion && !strings.EqualFold(region, parsed.Region) {
			return at, errors.New("its ARN and its @ name different regions")
		}
		rest, at.region, at.account = tail, parsed.Region, parsed.AccountID
	}
	if i.parse != nil {
		at.values, err = i.parse(rest)
		return at, err
	}
	at.values = strings.Split(rest, "/")
	for _, value := range at.values {
		if len(at.values) != len(i.keys) || !namePattern.MatchString(value) {
			return at, fmt.Errorf("it must be <%s>, with or without @<region>, or an ARN", strings.Join(i.keys, ">/<"))
		}
	}
	return at, nil
}

func (i identity) requested(d *schema.ResourceData) (location, error) {
	if d.Id() != "" {
		at, err := i.locate(d.Id())
		if err != nil {
			err = fmt.Errorf("cannot import %q: %w", d.Id(), err)
		}
		return at, err
	}
	data, err := d.Identity()
	if err != nil {
		return location{}, err
	}
	get := func(key string) string { s, _ := data.Get(key).(string); return s }
	var values []string
	for _, key := range i.keys {
		values = append(values, get(key))
	}
	at, err := i.locate(strings.Join(values, "/"))
	if err != nil {
		return at, fmt.Errorf("cannot import the identity %q: %w", strings.Join(values, "/"), err)
	}
	at.region, at.account = cmp.Or(get("region"), at.region), cmp.Or(get("account_id"), at.account)
	return at, nil
}

func (r *resource) importState(ctx context.Context, d *schema.ResourceData, meta any) ([]*schema.ResourceData, error) {
	at, err := r.identity.requested(d)
	if err != nil {
		return nil, err
	}
	provider, _ := meta.(*configured)
	home, err := provider.in(ctx, at.region)
	if err != nil {
		return nil, err
	}
	exchangeOf(ctx).memory.Import = &importRequest{Account: at.account}
	d.SetId(strings.Join(at.values, "/"))
	errs := []error{d.Set("region", home.aws.Region)}
	for n, key := range r.identity.keys {
		if key != "id" {
			errs = append(errs, d.Set(key, at.values[n]))
		}
	}
	return []*schema.ResourceData{d}, errors.Join(errs...)
}

// checkImport refuses an object that has the requested name in another account.
func (op *operation) checkImport() error {
	if !op.importing() || op.id() == "" {
		return nil
	}
	if asked, got := op.memory.Import.Account, accountOf(op.state); asked != "" && asked != got {
		return apierr.Problemf("Wrong AWS account", "the import names account %s, but the provider works in account %s.", asked, got)
	}
	return nil
}
