package enginetest

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/sys/proc"
)

func TestATestsOwnAnswerComesBeforeTheUsualOne(t *testing.T) {
	g, commands := NewWithT(t), Docker(t, "info*) echo own ;;")
	g.Expect(proc.Run(t.Context(), "docker", "info")).To(Equal("own"))
	g.Expect(commands()).To(Equal([]string{"info"}))
}
