package lookup_test

import (
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

func TestMain(m *testing.M) { acctest.Main(m) }
