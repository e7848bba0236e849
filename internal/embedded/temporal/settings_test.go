package temporal

import (
	"testing"

	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/log"
)

func TestTheServerDoesNotReportToItsMakers(t *testing.T) {
	if dynamicconfig.EnableServerVersionCheck.Get(dynamicconfig.NewCollection(settings(), log.NewNoopLogger()))() {
		t.Error("the version check is on")
	}
}
