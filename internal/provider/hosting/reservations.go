package hosting

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// CheckReservations warns of a candidate for which a capacity reservation has no room. Only the live endpoint shows how
// full one is, so a reservation that it does not use yet is passed over. next is the goal's configuration, or nil.
func CheckReservations(ctx context.Context, p *tf.Plan, forecast rollout.Forecast, next *catalog.Spec) {
	isFastRevert := forecast.WayBack && !forecast.Fetches && revertsFast(p.Planned)
	if next == nil || !testsFirst(p.Planned) || isFastRevert || !p.IsOnline() || p.IsApplying() {
		return
	}
	needed := map[string]int32{}
	for _, v := range next.Variants() {
		if reserved := v.CapacityReservationConfig; reserved != nil && reserved.MlReservationArn != nil {
			needed[*reserved.MlReservationArn]++
		}
	}
	if len(needed) == 0 {
		return
	}
	live, err := CatalogOf(p.Region).Describe(ctx, catalog.EndpointRef(p.Prior.Get("id").Str()))
	if err != nil { // AWS has the word
		return
	}
	for _, v := range slices.Concat(live.Endpoint.ProductionVariants, live.Endpoint.ShadowProductionVariants) {
		reserved := v.CapacityReservationConfig
		if reserved == nil || reserved.AvailableInstanceCount == nil {
			continue
		}
		if arn, free := aws.ToString(reserved.MlReservationArn), *reserved.AvailableInstanceCount; needed[arn] > free {
			notice.Warn(ctx, "The reservation may have no room for a candidate of "+live.Ref.String(),
				"The reservation %s has %d of its %d instances free, and a candidate takes up to %d, so SageMaker is likely to refuse it. "+
					"Make room, or set rollout.test_before_traffic = false. The new instances may need room beside the old ones, too.",
				arn, free, aws.ToInt32(reserved.TotalInstanceCount), needed[arn])
		}
	}
}
