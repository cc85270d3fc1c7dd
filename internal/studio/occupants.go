package studio

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

const (
	pageSize   = 100
	mostListed = 30
)

// scope is a domain, or one profile in it, as a place that other objects occupy.
type scope struct {
	Service
	domainID, profile string
}

func (s scope) String() string {
	if s.profile == "" {
		return "domain " + s.domainID
	}
	return fmt.Sprintf("user profile %q in domain %s", s.profile, s.domainID)
}

// occupant is an app, a space or a profile that stands in the way of a deletion.
type occupant struct {
	name, status string
	app          *types.AppDetails // nil for what holds data
}

func names(occupants []occupant) string {
	var lines []string
	for _, o := range occupants[:min(len(occupants), mostListed)] {
		lines = append(lines, fmt.Sprintf("  - %s (%s)", o.name, o.status))
	}
	if more := len(occupants) - mostListed; more > 0 {
		lines = append(lines, fmt.Sprintf("  - and %d more", more))
	}
	return strings.Join(lines, "\n")
}

func (s scope) apps(ctx context.Context) (found []occupant, _ error) {
	in := &sagemaker.ListAppsInput{DomainIdEquals: &s.domainID, MaxResults: aws.Int32(pageSize)}
	if s.profile != "" {
		in.UserProfileNameEquals = &s.profile
	}
	for pages := sagemaker.NewListAppsPaginator(s.aws.SageMaker(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, app := range page.Apps {
			if app.Status == deleted || app.Status == Failed {
				continue
			}
			owner := fmt.Sprintf("user profile %q", aws.ToString(app.UserProfileName))
			if app.SpaceName != nil {
				owner = fmt.Sprintf("space %q", *app.SpaceName)
			}
			name := fmt.Sprintf("%s app %q of %s", app.AppType, aws.ToString(app.AppName), owner)
			found = append(found, occupant{name: name, status: string(app.Status), app: &app})
		}
	}
	return found, nil
}

func (s scope) spaces(ctx context.Context) (found []occupant, _ error) {
	in := &sagemaker.ListSpacesInput{DomainIdEquals: &s.domainID, MaxResults: aws.Int32(pageSize)}
	for pages := sagemaker.NewListSpacesPaginator(s.aws.SageMaker(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, space := range page.Spaces {
			owner := space.OwnershipSettingsSummary
			if s.profile == "" || (owner != nil && strings.EqualFold(aws.ToString(owner.OwnerUserProfileName), s.profile)) {
				found = append(found, occupant{name: fmt.Sprintf("space %q", aws.ToString(space.SpaceName)), status: string(space.Status)})
			}
		}
	}
	return found, nil
}

func (s scope) profiles(ctx context.Context) (found []occupant, _ error) {
	if s.profile != "" {
		return nil, nil
	}
	in := &sagemaker.ListUserProfilesInput{DomainIdEquals: &s.domainID, MaxResults: aws.Int32(pageSize)}
	for pages := sagemaker.NewListUserProfilesPaginator(s.aws.SageMaker(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, p := range page.UserProfiles {
			found = append(found, occupant{name: fmt.Sprintf("user profile %q", aws.ToString(p.UserProfileName)), status: string(p.Status)})
		}
	}
	return found, nil
}

// occupants lists what it is allowed to. Apps that are to be stopped must be listed.
func (s scope) occupants(ctx context.Context, needApps bool) ([]occupant, error) {
	const loss = "it cannot name all that stands in the way of a deletion"
	all, err := s.apps(ctx)
	if err != nil && (needApps || !s.aws.WarnIfDenied(ctx, err, loss)) {
		return nil, err
	}
	for _, list := range []func(context.Context) ([]occupant, error){s.spaces, s.profiles} {
		found, err := list(ctx)
		if err != nil && !s.aws.WarnIfDenied(ctx, err, loss) {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// vacate waits until nothing occupies the scope, or names what is not going to
// leave. It stops no app for a deletion that would be refused all the same.
func (s scope) vacate(ctx context.Context, stopApps bool) error {
	const vacant = "vacant"
	_, err := wait.For(ctx, wait.Spec[struct{}]{What: s.String(), Done: []string{vacant},
		Probe: func(ctx context.Context) (none struct{}, _ wait.State, _ error) {
			all, err := s.occupants(ctx, stopApps)
			if err != nil || len(all) == 0 {
				return none, wait.State{Status: vacant}, err
			}
			staying := slices.DeleteFunc(slices.Clone(all), func(o occupant) bool { return o.status == deleting })
			if slices.ContainsFunc(staying, func(o occupant) bool { return o.app == nil || !stopApps }) {
				return none, wait.State{}, s.blocked(staying, stopApps)
			}
			return none, wait.State{Status: "in use", Reason: "\n" + names(all)}, s.stop(ctx, staying)
		}})
	return err
}

// stop asks for each app's deletion. One that is still starting may refuse, and is asked again later.
func (s scope) stop(ctx context.Context, apps []occupant) error {
	for _, o := range apps {
		in := &sagemaker.DeleteAppInput{DomainId: &s.domainID, AppType: o.app.AppType, AppName: o.app.AppName, SpaceName: o.app.SpaceName}
		if in.SpaceName == nil {
			in.UserProfileName = o.app.UserProfileName
		}
		_, err := s.aws.SageMaker().DeleteApp(ctx, in)
		if err != nil && !apierr.Is(err, apierr.NotFound, apierr.InUse, apierr.Busy) {
			return fmt.Errorf("stopping the %s: %w", o.name, err)
		}
	}
	return nil
}

func (s scope) blocked(staying []occupant, stopApps bool) error {
	var advice []string
	if slices.ContainsFunc(staying, func(o occupant) bool { return o.app == nil }) {
		advice = append(advice, "Spaces and profiles hold data, so the provider never deletes them for you. Save what you need and delete them.")
	}
	switch {
	case !slices.ContainsFunc(staying, func(o occupant) bool { return o.app != nil }):
	case stopApps:
		advice = append(advice, "No app is stopped until they are gone.")
	default:
		advice = append(advice, "Stop the apps, or set force_delete_apps = true on this resource. "+
			"Before a destroy, that setting has to be applied.")
	}
	return apierr.Problemf("Deletion is blocked", "%s cannot be deleted while it has:\n\n%s\n\n%s", s, names(staying),
		strings.Join(advice, " "))
}

// explainRunningApps adds the apps' names to SageMaker's refusal of an update.
func (s scope) explainRunningApps(ctx context.Context, refusal error) error {
	apps, err := s.apps(ctx)
	if s.aws.WarnIfDenied(ctx, err, "it cannot name the apps that stand in the way of an update") || len(apps) == 0 {
		return refusal
	}
	return apierr.Problemf("Running apps block the update", "%s has these apps:\n\n%s\n\n%w", s, names(apps), refusal)
}
