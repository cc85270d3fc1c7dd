package blocks

import "github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"

// DefaultKeepReleases is that of keep_releases.
const DefaultKeepReleases = 2

// KeepReleasesField declares keep_releases.
func KeepReleasesField() shape.Field {
	return shape.Int("keep_releases", "How many earlier good releases keep a configuration and models to roll back to. They cost nothing. "+
		"Defaults to `2`.").Between(0, 5).Local()
}

// ReleasesField declares releases, with some more fields in each.
func ReleasesField(more ...shape.Field) shape.Field {
	return shape.Blocks("releases", "The last ten attempts to roll out, newest first. A plan leaves it as it is, and the apply adds to it.",
		append(shape.Fields{
			shape.String("revision", "Its revision."),
			shape.String("outcome", "`serving`, `replaced`, `stopped on the candidate`, `rolled back`, `aborted`, `withdrawn`, "+
				"`failed` or `unfinished`."),
			shape.Map("images", "The digest of each image, or `\"\"` where AWS has shown none."),
			shape.String("began_at", "When the attempt began, in RFC 3339."),
			shape.String("serving_since", "When it got all the traffic, if it did."),
			shape.String("ended_at", "When it was stopped or replaced."),
			shape.Blocks("checks", "What its checks have measured.",
				shape.String("name", "The test or the limit, and what it was held against."),
				shape.Bool("passed", "Whether it passed."),
				shape.Map("measured", "Its figures. A limit has `worst_minute` and `limit`, in its argument's unit."),
			),
		}, more...)...).Output().Unmapped()
}
