package shape_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/hashicorp/go-cty/cty"
	ctyjson "github.com/hashicorp/go-cty/cty/json"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

type item struct {
	Name   *string
	Weight *float32
	Count  *int32
}

type whole struct {
	Role    *string
	Enabled *bool
	Items   []item
	Extra   *item
	Mounts  []types.CustomFileSystemConfig
}

var (
	itemFields = shape.Fields{shape.String("name", ""), shape.Float("weight", ""), shape.Int("count", "")}
	fields     = shape.Fields{
		shape.String("role", "").ARN(), shape.Bool("enabled", ""),
		shape.Blocks("item", "", itemFields...).KeyedBy("name"),
		shape.Block("extra", "", itemFields...),
		shape.Blocks("mount", "", shape.Block("efs_file_system_config", "", shape.String("file_system_id", ""))).
			Union(types.CustomFileSystemConfigMemberEFSFileSystemConfig{}),
	}
)

func parse(t *testing.T, text string) shape.Value {
	t.Helper()
	raw, err := ctyjson.Unmarshal([]byte(text), fields.Type())
	if err != nil {
		t.Fatal(err)
	}
	return shape.Wrap(raw)
}

func TestFlattenKeepsTheEarlierSpelling(t *testing.T) {
	prior := parse(t, `{"role":"arn:aws:iam::1:role/R","item":[{"name":"b","weight":0.123456789012},{"name":"a","count":0}],"extra":[{}],`+
		`"mount":[]}`)
	got := fields.Flatten(whole{
		Role: aws.String("arn:aws:iam::1:role/r"), Enabled: aws.Bool(false),
		Items:  []item{{Name: aws.String("a")}, {Name: aws.String("b"), Weight: aws.Float32(0.123456789012)}},
		Mounts: []types.CustomFileSystemConfig{&types.UnknownUnionMember{Tag: "OfTheFuture"}},
	}, prior)
	if !got.Raw().RawEquals(prior.Raw()) {
		t.Errorf("got %#v", got.Raw())
	}
}

func TestFlattenShowsRealChanges(t *testing.T) {
	prior := parse(t, `{"role":"arn:aws:iam::1:role/R","enabled":true,"item":[{"name":"b"},{"name":"a","count":2}],"extra":[{"name":"x"}]}`)
	got := fields.Flatten(whole{Items: []item{{Name: aws.String("new"), Weight: aws.Float32(0.8), Count: aws.Int32(0)},
		{Name: aws.String("a"), Count: aws.Int32(0)}}}, prior)
	want := parse(t, `{"item":[{"name":"a","count":0},{"name":"new","weight":0.8,"count":0}],"extra":[],"mount":[]}`)
	if !got.Raw().RawEquals(want.Raw()) {
		t.Errorf("got %#v", got.Raw())
	}
}

func TestExpandSendsZerosButNotEmptiness(t *testing.T) {
	var got whole
	if err := fields.Expand(parse(t, `{"role":"","enabled":false,"item":[{"count":0}],"extra":[{}]}`), &got); err != nil {
		t.Fatal(err)
	}
	if got.Role != nil || got.Enabled == nil || got.Items[0].Count == nil || got.Items[0].Weight != nil || got.Extra != nil {
		t.Errorf("got %+v", got)
	}
	if err := fields.Expand(parse(t, `{"item":[{"count":1e10}]}`), &got); err == nil ||
		err.Error() != "item[0].count does not fit the API's int32" {
		t.Errorf("an overflow gives %v", err)
	}
}

func TestSettleFillsOnlyWhatWasUnknown(t *testing.T) {
	planned := parse(t, `{"enabled":true}`).With("role", cty.UnknownVal(cty.String))
	got := shape.Wrap(shape.Settle(planned, parse(t, `{"role":"r","enabled":false}`)))
	if got.Get("role").Str() != "r" || !got.Get("enabled").Bool() {
		t.Errorf("got %#v", got.Raw())
	}
}

func TestReplacesReachesEveryDepthOfACopyOnly(t *testing.T) {
	forced := func(fs shape.Fields) bool {
		block, _ := fs.Schema()["item"].Elem.(*schema.Resource)
		return block.Schema["count"].ForceNew
	}
	if !forced(fields.Each(shape.Field.Replaces)) || forced(fields) {
		t.Error("Replaces must mark the children of the copy, and leave the shared declaration alone")
	}
}

func TestMisspeltNameIsNoNull(t *testing.T) {
	fields := shape.Fields{shape.Block("outer", "", shape.Block("inner", "", shape.String("name", "")))}
	for state, v := range map[string]cty.Value{"null": cty.NullVal(fields.Type()), "unknown": cty.UnknownVal(fields.Type())} {
		inner := shape.Wrap(v).Get("outer").Get("inner")
		if inner.Get("name").IsSet() {
			t.Errorf("inside what is %s, something is set", state)
		}
		func() {
			defer func() {
				if got := recover(); got != "there is no attribute outer.inner.title" {
					t.Errorf("inside what is %s, a wrong name gives %v", state, got)
				}
			}()
			inner.Get("title")
		}()
	}
}
