package spawn

import (
	"fmt"
	"io"
	"os"
	"testing"

	. "github.com/onsi/gomega"
)

func TestMain(m *testing.M) {
	if Job() == "" {
		os.Exit(m.Run())
	}
	said, _ := io.ReadAll(os.Stdin)
	fmt.Printf("%s: %s", Job(), said)
}

func answerOf(g Gomega, p *Process, said string) string {
	defer p.Close()
	g.Expect(p.Stdin.WriteString(said)).Error().To(Succeed())
	g.Expect(p.Stdin.Close()).To(Succeed())
	answer, err := io.ReadAll(p.Stdout)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(p.Wait()).To(HaveField("Success()", true))
	return string(answer)
}

func TestAChildKnowsItsOwnJobAndNotItsParents(t *testing.T) {
	g := NewWithT(t)
	t.Setenv(variable, "the parent's")
	p, err := Start("echo")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(answerOf(g, p, "hello")).To(Equal("echo: hello"))
}

func TestAChildStartedAheadServesItsJobOnce(t *testing.T) {
	g := NewWithT(t)
	Ahead("early")
	waiting, found := ahead.Load("early")
	g.Expect(found).To(BeTrue())

	for _, next := range []struct {
		job      string
		wasAhead bool
	}{{"other", false}, {"early", true}, {"early", false}} {
		p, err := Start(next.job)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(p == waiting).To(Equal(next.wasAhead))
		g.Expect(answerOf(g, p, "")).To(Equal(next.job + ": "))
	}
}
