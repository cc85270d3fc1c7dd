package settings

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// edit is one group before an update, as planned, and as SageMaker has it.
type edit struct{ prior, planned, live shape.Value }

func (e edit) get(name string) edit {
	return edit{e.prior.Get(name), e.planned.Get(name), e.live.Get(name)}
}

func (e edit) changes() bool { return !e.planned.IsUnknown() && !shape.Equivalent(e.prior, e.planned) }

// ExpandChanges fills an update's input with the settings that change, and no others.
func (s Settings) ExpandChanges(prior, planned shape.Value, described, input any) error {
	return s.expandGroup(s.Fields, edit{prior, planned, s.Fields.Flatten(described, shape.Value{})}, reflect.ValueOf(input).Elem())
}

func (s Settings) expandGroup(fields shape.Fields, group edit, out reflect.Value) (err error) {
	put := func(f shape.Field, v cty.Value) {
		err = errors.Join(err, shape.Fields{f}.Expand(shape.Value{}.With(f.Name(), v), out.Addr().Interface()))
	}
	for _, f := range fields {
		member, ok := f.StructField(out.Type())
		if !ok {
			continue
		}
		e, target := group.get(f.Name()), out.FieldByIndex(member.Index)
		on := switchFor(f, fields, group.planned)
		switchedOn := holds(on) && !IsOff(on) && !shape.Equivalent(on, switchFor(f, fields, group.prior))
		newImage := f.Name() == "sagemaker_image_version_arn" && group.get("sagemaker_image_arn").changes()
		switch {
		case f.IsGroup():
			if !e.changes() {
				continue
			}
			inside := reflect.New(target.Type().Elem())
			err = errors.Join(err, s.expandGroup(f.Children(), e, inside.Elem()))
			if !inside.Elem().IsZero() {
				target.Set(inside)
			}
		case holds(e.planned):
			if e.changes() || switchedOn {
				put(f, e.planned.Raw())
			}
		case !e.changes() && !newImage, !holds(e.live), s.isNeutral(f, e.live):
		case target.Kind() == reflect.Slice:
			target.Set(reflect.MakeSlice(target.Type(), 0, 0))
		default:
			if neutral, ok := s.neutral(f, e.live); ok {
				put(f, neutral)
			}
		}
	}
	if out.IsZero() {
		return err
	}
	// A group that is sent needs its required members, changed or not. The domain's role is required only at creation.
	for _, f := range fields {
		if member, ok := f.StructField(out.Type()); ok && f.IsRequired() && !f.IsBlock() && f.Name() != "execution_role" &&
			out.FieldByIndex(member.Index).IsZero() {
			put(f, rawSetting(f, group.live.Get(f.Name())))
		}
	}
	return err
}

// FollowPortal moves a landing page that the configuration leaves open along
// with the portal: SageMaker refuses to turn the portal off while users land in it.
// It returns the settings to send, which may be nil.
func FollowPortal(sent, live *types.UserSettings, config shape.Value, removed bool) *types.UserSettings {
	next, live := *cmp.Or(sent, &types.UserSettings{}), cmp.Or(live, &types.UserSettings{})
	landing := aws.ToString(live.DefaultLandingUri)
	switch off := cmp.Or(next.StudioWebPortal, live.StudioWebPortal) == types.StudioWebPortalDisabled; {
	case config.Get("default_landing_uri").IsSet(), next.StudioWebPortal == "" && !removed:
		return sent
	case off && (removed || landing == "" || strings.HasPrefix(landing, LandingStudio)):
		next.DefaultLandingUri = new(LandingClassic)
	case !off && (removed || landing == LandingClassic):
		next.DefaultLandingUri = new(LandingStudio)
	default:
		return sent
	}
	return &next
}

// CompleteJupyterServer adds to settings that are about to be sent, and may be nil, what
// SageMaker wants in the same request as lifecycle configurations: the app's resources, as they are.
func CompleteJupyterServer(sent, live *types.JupyterServerAppSettings) {
	if sent == nil || sent.LifecycleConfigArns == nil || sent.DefaultResourceSpec != nil {
		return
	}
	sent.DefaultResourceSpec = &types.ResourceSpec{InstanceType: types.AppInstanceTypeSystem}
	if live != nil && live.DefaultResourceSpec != nil && *live.DefaultResourceSpec != (types.ResourceSpec{}) {
		sent.DefaultResourceSpec = live.DefaultResourceSpec
	}
}

// Update is a resource before an update, as planned, and as configured.
type Update struct{ Prior, Planned, Config shape.Value }

// Conclude takes the end of an update. It brings s.Memory up to date, and returns the plan with the settings as SageMaker has them,
// or null if the update has failed. A removed setting that is still in force draws a warning, and is no longer managed.
func (s *Settings) Conclude(ctx context.Context, u Update, described any, err error) shape.Value {
	configured := Addresses(s.Fields, u.Config)
	planned := Addresses(s.Fields, u.Planned)
	removed := slices.DeleteFunc(Addresses(s.Fields, u.Prior), func(address string) bool { return slices.Contains(planned, address) })
	if _, goesOn := errors.AsType[*wait.StoppedError](err); goesOn {
		s.Written = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Written, configured))))
	}
	if err != nil {
		return shape.Value{}
	}

	s.Written = slices.Concat(configured, removed)
	s.Kept = maps.Collect(maps.All(s.Kept)) // a copy, and never nil
	maps.DeleteFunc(s.Kept, func(address, _ string) bool { return slices.Contains(s.Written, address) })
	var left []string
	eachSetting(s.Fields, s.Observe(u.Planned, described, false), func(f shape.Field, v shape.Value) {
		if address := settingAddress(v); slices.Contains(removed, address) && !isFollowingPortal(u.Planned, address) {
			left, s.Kept[address] = append(left, address+" = "+textOf(f, v)), object.Hash(textOf(f, v))
		}
	})
	s.Written = configured
	if len(left) > 0 {
		notice.Warn(ctx, "SageMaker kept removed settings", "SageMaker offers no way to clear these, so they are still in force:\n\n%s\n\n"+
			"Terraform no longer manages them, and does not say so again. To change one, write it in the configuration with another value. "+
			"Only a new domain or profile would be without them.", bulleted(left))
	}
	return s.Observe(u.Planned, described, false)
}

// isFollowingPortal reports whether an address is that of a landing page that FollowPortal decides.
func isFollowingPortal(planned shape.Value, address string) bool {
	top, rest, _ := strings.Cut(address, ".")
	return rest == "default_landing_uri" && planned.Get(top).Get(rest).IsUnknown()
}
