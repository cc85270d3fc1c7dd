package studio

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// Domain is a domain as SageMaker describes it.
type Domain = sagemaker.DescribeDomainOutput

func (s Service) domain(id string) lifecycle[Domain] {
	return lifecycle[Domain]{
		scope: scope{Service: s, domainID: id}, subject: apierr.Domain,
		describe: func(ctx context.Context) (*Domain, error) {
			return s.aws.SageMaker().DescribeDomain(ctx, &sagemaker.DescribeDomainInput{DomainId: &id})
		},
		isSuccessor: func(*Domain) bool { return false }, // no ID is used twice
		condition: func(d *Domain) condition {
			return condition{wait.State{Status: string(d.Status), Reason: aws.ToString(d.FailureReason)}, aws.ToTime(d.LastModifiedTime)}
		},
	}
}

// FindDomain returns nil if the domain is gone.
func (s Service) FindDomain(ctx context.Context, id string, created time.Time) (*Domain, error) {
	return s.domain(id).find(ctx, created)
}

// HomeVolume returns the ID of a domain's home volume for use in a message, or "" if it cannot be had.
func (s Service) HomeVolume(ctx context.Context, domainID string) string {
	d, err := s.domain(domainID).describe(ctx)
	if err != nil {
		s.aws.WarnIfDenied(ctx, err, "it cannot name the volume that holds a profile's files")
		return ""
	}
	return aws.ToString(d.HomeEfsFileSystemId)
}

// domainNamed returns the ID of the domain of that name, or "".
func (s Service) domainNamed(ctx context.Context, name string) (string, error) {
	in := &sagemaker.ListDomainsInput{MaxResults: aws.Int32(pageSize)}
	for pages := sagemaker.NewListDomainsPaginator(s.aws.SageMaker(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if s.aws.WarnIfDenied(ctx, err, "it cannot find a domain by its name, as it must if the reply to CreateDomain is lost") {
			break
		}
		if err != nil {
			return "", err
		}
		for _, d := range page.Domains {
			if aws.ToString(d.DomainName) == name {
				return aws.ToString(d.DomainId), nil
			}
		}
	}
	return "", nil
}

// CreateDomain creates a domain and waits for it. Once the domain exists its ID
// is returned, also with an error; the description may then be nil.
func (s Service) CreateDomain(ctx context.Context, in *sagemaker.CreateDomainInput) (id string, _ *Domain, _ error) {
	name := aws.ToString(in.DomainName)
	if err := s.checkNameIsFree(ctx, name); err != nil {
		return "", nil, err
	}
	err := object.Create(ctx, object.Creation{
		Subject: apierr.Domain, Name: name,
		Call: func(ctx context.Context) error {
			out, err := s.aws.SageMaker().CreateDomain(ctx, in)
			if err == nil {
				_, id, _ = strings.Cut(aws.ToString(out.DomainArn), ":domain/")
			}
			return err
		},
		Matches: func(ctx context.Context) (_ bool, err error) {
			id, err = s.domainNamed(ctx, name)
			if err != nil || id == "" {
				return false, err
			}
			d, err := s.domain(id).describe(ctx)
			return err == nil && sameDomain(d, in), err
		},
	})
	if _, taken := errors.AsType[*object.ExistsError](err); taken {
		return "", nil, apierr.Problemf("Domain already exists", "a domain named %q already exists in %s. "+
			"To manage it here, look up its ID with aws sagemaker list-domains and import it.", name, s.aws.Region)
	}
	if err != nil {
		return "", nil, err
	}
	d, err := s.domain(id).awaitCreation(ctx)
	return id, d, err
}

func (s Service) checkNameIsFree(ctx context.Context, name string) error {
	id, err := s.domainNamed(ctx, name)
	if err != nil || id == "" {
		return err
	}
	d, err := s.FindDomain(ctx, id, time.Time{})
	if err != nil || d == nil {
		return err
	}
	return &object.ExistsError{Subject: apierr.Domain, Name: id}
}

// sameDomain compares what SageMaker is sure to echo.
func sameDomain(d *Domain, sent *sagemaker.CreateDomainInput) bool {
	essence := func(in *sagemaker.CreateDomainInput) object.FlatFields {
		return object.FlatFieldsOf(sagemaker.CreateDomainInput{
			AuthMode: in.AuthMode, VpcId: in.VpcId, SubnetIds: in.SubnetIds, DefaultUserSettings: roleOnly(in.DefaultUserSettings),
		})
	}
	return essence(object.Convert[sagemaker.CreateDomainInput](d)).Covers(essence(sent))
}

func roleOnly(settings *types.UserSettings) *types.UserSettings {
	if settings == nil {
		return &types.UserSettings{}
	}
	return &types.UserSettings{ExecutionRole: settings.ExecutionRole}
}

// HasRStudio reports whether the settings turn RStudio on.
func HasRStudio(settings *types.DomainSettings) bool {
	return settings != nil && settings.RStudioServerProDomainSettings != nil &&
		settings.RStudioServerProDomainSettings.DomainExecutionRoleArn != nil
}

// UpdateDomain sends the changes that it gets for the domain at rest, and
// returns the domain as it was last seen, also with an error.
func (s Service) UpdateDomain(
	ctx context.Context, id string, changes func(live *Domain) (*sagemaker.UpdateDomainInput, error),
) (*Domain, error) {
	l := s.domain(id)
	d, err := l.restForUpdate(ctx)
	if err != nil {
		return d, err
	}
	in, err := changes(d)
	if err != nil {
		return d, err
	}
	for _, step := range domainSteps(d, *in) {
		step.DomainId = &id
		d, err = l.update(ctx, d, func(ctx context.Context) error {
			_, err := s.aws.SageMaker().UpdateDomain(ctx, &step)
			return err
		})
		if err != nil {
			break
		}
	}
	return d, err
}

// domainSteps turns changes into the calls that SageMaker accepts for them.
func domainSteps(live *Domain, in sagemaker.UpdateDomainInput) []sagemaker.UpdateDomainInput {
	if reflect.ValueOf(in).IsZero() {
		if live.Status != UpdateFailed {
			return nil
		}
		// Only an update that succeeds puts it back in service.
		in.DefaultUserSettings = roleOnly(live.DefaultUserSettings)
	}
	if in.AppNetworkAccessType == types.AppNetworkAccessTypeVpcOnly {
		if in.SubnetIds == nil {
			in.SubnetIds = live.SubnetIds
		}
		if in.VpcId == nil {
			in.VpcId = live.VpcId
		}
	}
	settings := in.DomainSettingsForUpdate
	if in.AppNetworkAccessType == "" || settings == nil || settings.RStudioServerProDomainSettingsForUpdate == nil {
		return []sagemaker.UpdateDomainInput{in}
	}
	// The network type cannot change with RStudio in the request, or ever after.
	network := sagemaker.UpdateDomainInput{AppNetworkAccessType: in.AppNetworkAccessType, SubnetIds: in.SubnetIds, VpcId: in.VpcId}
	if users := in.DefaultUserSettings; users != nil && users.SecurityGroups != nil {
		network.DefaultUserSettings = &types.UserSettings{SecurityGroups: users.SecurityGroups}
	}
	in.AppNetworkAccessType, in.SubnetIds, in.VpcId = "", nil, nil
	return []sagemaker.UpdateDomainInput{network, in}
}

// DomainRemoval says how a domain is to be deleted.
type DomainRemoval struct {
	ID string
	// Volume is the home volume as last known, in case the domain is gone already.
	Volume                 string
	DeleteVolume, StopApps bool
}

// DeleteDomain deletes a domain, and warns of the volume that stays.
func (s Service) DeleteDomain(ctx context.Context, r DomainRemoval) error {
	l := s.domain(r.ID)
	d, err := l.rest(ctx)
	if err != nil {
		return err
	}
	if d == nil {
		WarnOfLostDomain(ctx, r.ID, r.Volume)
		return nil
	}
	policy := &types.RetentionPolicy{HomeEfsFileSystem: types.RetentionTypeRetain}
	if r.DeleteVolume {
		policy.HomeEfsFileSystem = types.RetentionTypeDelete
	}
	err = l.remove(ctx, d, r.StopApps, func() error {
		_, err := s.aws.SageMaker().DeleteDomain(ctx, &sagemaker.DeleteDomainInput{DomainId: &r.ID, RetentionPolicy: policy})
		return err
	})
	if volume := aws.ToString(d.HomeEfsFileSystemId); err == nil && volume != "" && !r.DeleteVolume {
		notice.Warn(ctx, "Home volume "+volume+" was retained", "Domain %s is deleted. Its home directories stay on EFS volume %s in %s, "+
			"which is billed until you delete it. Note the ID: state no longer holds it. %s", r.ID, volume, s.aws.Region, reattach)
	}
	return err
}

const reattach = "To reach the files from another domain, attach the volume with custom_file_system_config."

// WarnOfLostDomain names the volume of a domain that somebody else has deleted.
func WarnOfLostDomain(ctx context.Context, id, volume string) {
	if volume != "" {
		notice.Warn(ctx, "Domain "+id+" no longer exists", "Its home directories are on EFS volume %s, unless that was deleted with it. "+
			"Note the ID: a new domain gets a new, empty volume. %s", volume, reattach)
	}
}
