package tf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// Identity says how a resource is found within a region.
type Identity struct {
	// Keys are the attributes that identify it. Joined by slashes they are its
	// import ID, its id, and the end of its ARN.
	Keys    []string
	ARNType string // what precedes them in an ARN; "" if no ARN holds them
	// Parse, if set, replaces that rule: it turns an import ID without its
	// region, or the resource part of an ARN, into the values of keys.
	Parse func(id string) ([]string, error)
}

// ByName is the identity of an object that has only its name.
func ByName(arnType string) Identity { return Identity{Keys: []string{"name"}, ARNType: arnType} }

// importRequest holds the parts of an import ID that the read after the import has to check.
type importRequest struct {
	Account string `json:"account,omitempty"`
}

// Location is a parsed import ID.
type Location struct {
	Values          []string
	region, account string
}

func (i Identity) sdk() *schema.ResourceIdentity {
	return &schema.ResourceIdentity{SchemaFunc: func() map[string]*schema.Schema {
		attrs := map[string]*schema.Schema{
			"region":     {Type: schema.TypeString, OptionalForImport: true, Description: "The region; by default, the provider's."},
			"account_id": {Type: schema.TypeString, OptionalForImport: true, Description: "The account. If given, it must be the provider's."},
		}
		for _, key := range i.Keys {
			attrs[key] = &schema.Schema{Type: schema.TypeString, RequiredForImport: true, Description: "The resource's `" + key + "`."}
		}
		return attrs
	}}
}

func (i Identity) encode(state shape.Value) (*tfprotov5.ResourceIdentityData, error) {
	attrs := map[string]cty.Value{"account_id": cty.StringVal(accountOf(state))}
	for _, key := range append([]string{"region"}, i.Keys...) {
		attrs[key] = cty.StringVal(state.Get(key).Str())
	}
	data, err := encode(cty.ObjectVal(attrs))
	return &tfprotov5.ResourceIdentityData{IdentityData: data}, err
}

func accountOf(state shape.Value) string {
	parsed, _ := arn.Parse(state.Get("arn").Str())
	return parsed.AccountID
}

// Locate parses an ARN, or an ID that may end in @region.
func (i Identity) Locate(id string) (at Location, err error) {
	rest, region, hasRegion := strings.Cut(strings.TrimSpace(id), "@")
	if hasRegion && region == "" {
		return at, errors.New("it has no region after the @")
	}
	at.region = region
	if arn.IsARN(rest) && i.ARNType != "" {
		parsed, err := arn.Parse(rest)
		if err != nil {
			return at, err
		}
		tail, ok := strings.CutPrefix(parsed.Resource, i.ARNType+"/")
		if !ok || parsed.Service != "sagemaker" {
			return at, fmt.Errorf("it is not the ARN of a SageMaker %s", i.ARNType)
		}
		if hasRegion && !strings.EqualFold(region, parsed.Region) {
			return at, errors.New("its ARN and its @ name different regions")
		}
		rest, at.region, at.account = tail, parsed.Region, parsed.AccountID
	}
	if i.Parse != nil {
		at.Values, err = i.Parse(rest)
		return at, err
	}
	at.Values = strings.Split(rest, "/")
	for _, value := range at.Values {
		if len(at.Values) != len(i.Keys) || !namePattern.MatchString(value) {
			return at, fmt.Errorf("it must be <%s>, with or without @<region>, or an ARN", strings.Join(i.Keys, ">/<"))
		}
	}
	return at, nil
}

func (i Identity) requested(d *schema.ResourceData) (Location, error) {
	if d.Id() != "" {
		at, err := i.Locate(d.Id())
		if err != nil {
			err = fmt.Errorf("cannot import %q: %w", d.Id(), err)
		}
		return at, err
	}
	data, err := d.Identity()
	if err != nil {
		return Location{}, err
	}
	get := func(key string) string { s, _ := data.Get(key).(string); return s }
	var values []string
	for _, key := range i.Keys {
		values = append(values, get(key))
	}
	at, err := i.Locate(strings.Join(values, "/"))
	if err != nil {
		return at, fmt.Errorf("cannot import the identity %q: %w", strings.Join(values, "/"), err)
	}
	at.region, at.account = cmp.Or(get("region"), at.region), cmp.Or(get("account_id"), at.account)
	return at, nil
}

func (r *Resource) importState(ctx context.Context, d *schema.ResourceData, meta any) ([]*schema.ResourceData, error) {
	at, err := r.Identity.requested(d)
	if err != nil {
		return nil, err
	}
	provider, _ := meta.(*Configured)
	home, err := provider.online(at.region)
	if err != nil {
		return nil, err
	}
	exchangeOf(ctx).private.Import = &importRequest{Account: at.account}
	d.SetId(strings.Join(at.Values, "/"))
	errs := []error{d.Set("region", home.AWS.Region)}
	for n, key := range r.Identity.Keys {
		if key != "id" {
			errs = append(errs, d.Set(key, at.Values[n]))
		}
	}
	return []*schema.ResourceData{d}, errors.Join(errs...)
}

// checkImport refuses an object that has the requested name in another account.
func (op *Operation) checkImport() error {
	if !op.Importing() || op.ID() == "" {
		return nil
	}
	if asked, got := op.Private.Import.Account, accountOf(op.State); asked != "" && asked != got {
		return apierr.Problemf("Wrong AWS account", "the import names account %s, but the provider works in account %s.", asked, got)
	}
	return nil
}
