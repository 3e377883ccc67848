package fetch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/sys/proc"
)

// Git runs git in a folder, with no hook and no question to the user.
func Git(ctx context.Context, in string, env []string, args ...string) (string, error) {
	quiet := []string{"-C", in, "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false"}
	cmd := proc.Command(ctx, "git", append(quiet, args...)...)
	cmd.Env = slices.Concat(os.Environ(), []string{"GIT_TERMINAL_PROMPT=0", "GIT_LFS_SKIP_SMUDGE=1"}, env)
	return proc.Output(cmd)
}

// fromGit checks out one commit of another repository. A ref can move, so it is not kept.
func (f *Fetcher) fromGit(ctx context.Context, c graph.Chart) (string, error) {
	if !filepath.IsLocal(c.Path) {
		return "", fmt.Errorf("%s is outside its repository", c.Path)
	}
	top, err := f.clones.get(c.Git+" "+c.Version, func() (string, error) {
		return f.reach(ctx, c.Git, func(ctx context.Context) (string, error) {
			dir, err := f.TempDir()
			env := []string{"GIT_ALLOW_PROTOCOL=https:http:ssh", "GIT_DIR=.git", "GIT_INDEX_FILE=.git/index", "GIT_WORK_TREE=."}
			for _, args := range [][]string{
				{"init", "--quiet"},
				{"fetch", "--quiet", "--depth=1", "--", c.Git, c.Version},
				{"-c", "core.symlinks=false", "checkout", "--quiet", "FETCH_HEAD"}, // a link could lead to any file here
			} {
				if err == nil {
					_, err = Git(ctx, dir, env, args...)
				}
			}
			if err != nil {
				return "", fmt.Errorf("git cannot fetch %s of %s: %s", c.Version, c.Git, plain.LastLines(err.Error(), 1))
			}
			return dir, nil
		})
	})
	if err != nil {
		return "", err
	}
	return filepath.Join(top, c.Path), nil
}
