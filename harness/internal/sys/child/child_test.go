package child

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

var job = Named[string, int]("test")

// parcel has what an encoding might change on the way.
type parcel struct {
	None, Empty []byte
	Long        []string
	Latin1      string
}

var echo = Named[parcel, parcel]("echo")

func TestAValueArrivesAsItWasSent(t *testing.T) {
	sent := parcel{Empty: []byte{}, Long: make([]string, 200_000), Latin1: "caf\xe9"}
	g := NewWithT(t)
	got, err := echo.Run(t.Context(), sent)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(got).To(BeComparableTo(sent))
}

func init() {
	echo.Serve(func(p parcel) (parcel, error) { return p, nil })
	job.Serve(func(order string) (int, error) {
		switch order {
		case "fail":
			return 0, errors.New("it cannot be done")
		case "crash":
			fmt.Fprint(os.Stderr, "last words")
			os.Exit(7)
		case "hang":
			time.Sleep(time.Hour)
		}
		return os.Getpid(), nil
	})
}

func TestAJobRunsInAProcessOfItsOwn(t *testing.T) {
	g := NewWithT(t)
	g.Expect(job.Run(t.Context(), "answer")).NotTo(BeElementOf(0, os.Getpid()))
	g.Expect(job.Run(t.Context(), "fail")).Error().To(MatchError("it cannot be done"))
	g.Expect(job.Run(t.Context(), "crash")).Error().To(MatchError(&Crash{ExitCode: 7, Stderr: "last words"}))

	killed := errors.New("killed")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 100*time.Millisecond, killed)
	defer cancel()
	g.Expect(job.Run(ctx, "hang")).Error().To(MatchError(killed))
}

func TestAPoolKeepsAChildUntilItCrashes(t *testing.T) {
	g, pool := NewWithT(t), job.Pool()
	defer pool.Close()
	first, err := pool.Run(t.Context(), "answer")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(pool.Run(t.Context(), "fail")).Error().To(HaveOccurred())
	g.Expect(pool.Run(t.Context(), "answer")).To(Equal(first))
	g.Expect(pool.Run(t.Context(), "crash")).Error().To(HaveOccurred())
	g.Expect(pool.Run(t.Context(), "answer")).NotTo(BeElementOf(0, first))
}
