package simulator_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

func (w *world) createDomain(name string, settings types.UserSettings) (*sagemaker.CreateDomainOutput, error) {
	settings.ExecutionRole = new(role)
	return w.sm.CreateDomain(w.ctx, &sagemaker.CreateDomainInput{
		DomainName: &name, AuthMode: "IAM", VpcId: new("vpc-1"), SubnetIds: []string{"subnet-1", "subnet-2"}, DefaultUserSettings: &settings,
	})
}

func (w *world) createProfile(id *string) error {
	return errOf(w.sm.CreateUserProfile(w.ctx, &sagemaker.CreateUserProfileInput{DomainId: id, UserProfileName: new("ada")}))
}

func TestDomainUpdatesMerge(t *testing.T) {
	underBoth(t, func(w *world, quirky bool) {
		id := must(w.createDomain("d", types.UserSettings{
			SecurityGroups: []string{"sg-1"},
			CustomFileSystemConfigs: []types.CustomFileSystemConfig{
				&types.CustomFileSystemConfigMemberEFSFileSystemConfig{Value: types.EFSFileSystemConfig{FileSystemId: new("fs-12345678")}},
			},
			JupyterLabAppSettings: &types.JupyterLabAppSettings{DefaultResourceSpec: &types.ResourceSpec{
				InstanceType: "ml.t3.medium", SageMakerImageVersionArn: new(arnPrefix + "image-version/lab/1"),
			}},
		})).DomainId
		w.refused(errOf(w.createDomain("d", types.UserSettings{})), "ResourceInUse", "already exists")
		update := func(in sagemaker.UpdateDomainInput) error {
			in.DomainId = id
			return errOf(w.sm.UpdateDomain(w.ctx, &in))
		}
		w.ok(update(sagemaker.UpdateDomainInput{
			DomainSettingsForUpdate: &types.DomainSettingsForUpdate{SecurityGroupIds: []string{"sg-2"}},
			DefaultUserSettings: &types.UserSettings{
				SecurityGroups: []string{}, CustomFileSystemConfigs: []types.CustomFileSystemConfig{},
				JupyterLabAppSettings: &types.JupyterLabAppSettings{DefaultResourceSpec: &types.ResourceSpec{SageMakerImageVersionArn: new("None")}},
			},
		}))
		got := must(w.sm.DescribeDomain(w.ctx, &sagemaker.DescribeDomainInput{DomainId: id}))
		settings := got.DefaultUserSettings
		same(w, got.DomainSettings.SecurityGroupIds, []string{"sg-2"})
		same(w, *settings.ExecutionRole+" "+*settings.DefaultLandingUri, role+" studio::")
		same(w, settings.SecurityGroups, either(quirky, []string{"sg-1"}, []string{}))
		same(w, len(settings.CustomFileSystemConfigs), 0)
		same(w, settings.JupyterLabAppSettings.DefaultResourceSpec, &types.ResourceSpec{InstanceType: "ml.t3.medium"})
		same(w, settings.SharingSettings != nil, quirky)

		for text, in := range map[string]sagemaker.UpdateDomainInput{
			"VpcId and Subnet IDs are required": {AppNetworkAccessType: "VpcOnly"},
			"Rstudio enabled domains":           {AppSecurityGroupManagement: "Customer"},
			"StudioWebPortal is disabled":       {DefaultUserSettings: &types.UserSettings{StudioWebPortal: "DISABLED"}},
			"Unified Studio":                    {VpcId: new("vpc-2")},
			"from Enabled to Disabled":          {HomeEfsFileSystemCreation: "Disabled"},
		} {
			w.refused(update(in), validation, text)
		}
		w.ok(update(sagemaker.UpdateDomainInput{DefaultUserSettings: &types.UserSettings{ExecutionRole: new(role + "-failing")}}))
		view, _ := w.state.Domain(*id)
		same(w, view.Status, "Update_Failed")
		w.contains(string(view.JSON), `"ExecutionRole":"`+role+`"`)
	})
}

func TestStudioDeletesInOrder(t *testing.T) {
	underBoth(t, func(w *world, quirky bool) {
		release := w.Hold()
		id, ada := must(w.createDomain("d", types.UserSettings{})).DomainId, new("ada")
		w.refused(w.createProfile(id), validation, "is not in InService")
		release()
		w.ok(w.createProfile(id))
		w.refused(w.createProfile(id), "ResourceInUse", "already exists")
		must(w.sm.CreateSpace(w.ctx, &sagemaker.CreateSpaceInput{
			DomainId: id, SpaceName: new("s"), OwnershipSettings: &types.OwnershipSettings{OwnerUserProfileName: ada},
		}))
		must(w.sm.CreateApp(w.ctx, &sagemaker.CreateAppInput{DomainId: id, UserProfileName: ada, AppType: "JupyterServer", AppName: new("a")}))
		same(w, w.state.Apps(), []string{*id + "/ada/JupyterServer/a"})

		w.refused(errOf(w.sm.UpdateDomain(w.ctx, &sagemaker.UpdateDomainInput{DomainId: id, SubnetIds: []string{"subnet-1"}})), validation,
			"with InService App")
		must(w.sm.UpdateDomain(w.ctx, &sagemaker.UpdateDomainInput{DomainId: id, SubnetIds: []string{"subnet-1", "subnet-2", "subnet-3"}}))
		_, err := w.sm.UpdateUserProfile(w.ctx, &sagemaker.UpdateUserProfileInput{
			DomainId: id, UserProfileName: ada, UserSettings: &types.UserSettings{ExecutionRole: new(role)},
		})
		w.refusedIf(quirky, err, validation, "with InService App")

		deleteDomain := func() error { return errOf(w.sm.DeleteDomain(w.ctx, &sagemaker.DeleteDomainInput{DomainId: id})) }
		deleteProfile := func() error {
			return errOf(w.sm.DeleteUserProfile(w.ctx, &sagemaker.DeleteUserProfileInput{DomainId: id, UserProfileName: ada}))
		}
		app := &sagemaker.DeleteAppInput{DomainId: id, UserProfileName: ada, AppType: "JupyterServer", AppName: new("a")}
		w.refused(deleteDomain(), "ResourceInUse", "UserProfile(s) are associated")
		w.refused(deleteProfile(), "ResourceInUse", "App(s) are associated")
		must(w.sm.DeleteApp(w.ctx, app))
		w.refused(errOf(w.sm.DeleteApp(w.ctx, app)), validation, "has already been deleted")
		same(w, must(w.sm.ListApps(w.ctx, &sagemaker.ListAppsInput{})).Apps[0].Status, "Deleted")
		w.refused(deleteProfile(), "ResourceInUse", "Space(s) are associated")
		same(w, must(w.sm.ListSpaces(w.ctx, &sagemaker.ListSpacesInput{})).Spaces[0].OwnershipSettingsSummary.OwnerUserProfileName, ada)
		must(w.sm.DeleteSpace(w.ctx, &sagemaker.DeleteSpaceInput{DomainId: id, SpaceName: new("s")}))
		w.ok(deleteProfile())
		w.ok(deleteDomain())
		w.refused(deleteDomain(), "ResourceNotFound", "does not exist")
	})
}

func TestHomeVolumeIsRetainedByDefault(t *testing.T) {
	w := start(t, simulator.Options{})
	kept, erased := must(w.createDomain("kept", types.UserSettings{})).DomainId, must(w.createDomain("erased", types.UserSettings{})).DomainId
	view, _ := w.state.Domain(*kept)
	same(w, len(w.state.Volumes()), 2)
	must(w.sm.DeleteDomain(w.ctx, &sagemaker.DeleteDomainInput{DomainId: kept}))
	must(w.sm.DeleteDomain(w.ctx, &sagemaker.DeleteDomainInput{DomainId: erased,
		RetentionPolicy: &types.RetentionPolicy{HomeEfsFileSystem: "Delete"}}))
	same(w, w.state.Volumes(), []simulator.VolumeView{{ID: view.Volume, DomainID: *kept, Retained: true}})
}
