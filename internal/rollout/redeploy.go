package rollout

import (
	"context"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
)

// Redeploy is Update on demand, with no state: AWS's word is all there is.
func (m *Machine) Redeploy(ctx context.Context) error {
	m.anyHolder = true
	if err := m.open(ctx, false); err != nil {
		return err
	}
	r, ref := m.Record, m.subject.Ref
	switch {
	case m.Live == nil:
		return apierr.Problemf("Nothing to redeploy", "%s does not exist in %s.", ref, m.region.AWS.Region)
	case r.Phase != Idle && !strings.HasPrefix(r.Target.Triggers, fleet.OnDemand):
		return apierr.Problemf("Nothing was redeployed", "%s has an unfinished rollout. Apply its configuration first.", ref)
	case r.Phase == Idle && m.status() != InService:
		return apierr.Problemf("Nothing was redeployed", "%s is %s. Try again once it is InService.", ref, m.Live.Status)
	}
	// Should this run be killed, its record in the tags has to count as later than the one in state.
	r.Seq, m.Tags = max(r.Seq, time.Now().UnixMilli()), m.store.tags.Plain()
	if err := m.aim(ctx); err != nil {
		return err
	}
	if err := m.run(ctx); err != nil {
		return err
	}
	notice.Progress(ctx, ref.String()+": new instances serve")
	if len(m.SmokeTests) == 0 {
		return nil
	}
	deployed, err := m.region.Lookup(ctx, catalog.ConfigRef(r.Serving.Config), catalog.ThisRun)
	if deployed != nil {
		mark := m.region.MarkOf(deployed)
		mark.Verified = true
		err = m.region.Remark(ctx, deployed.ARN, deployed.Tags, mark)
	}
	if err != nil {
		notice.Warn(ctx, "The next apply may run the smoke tests again", "That they have passed could not be noted: %s", apierr.Explain(err))
	}
	return nil
}
