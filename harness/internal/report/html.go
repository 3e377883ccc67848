package report
import ("io";"github.com/helm-shoal/shoal/harness/internal/results")
func HTML(w io.Writer, run *results.Run) error { return nil }
