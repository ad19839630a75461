package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hindspan/hindspan/internal/command/job"
	"github.com/hindspan/hindspan/internal/command/top"
)

func (a *app) topCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "top [PATH...]",
		Short: "Say who makes the load, and how fast all requests are",
		Long:  "Add up all API requests, quick ones too. It needs the audit log, or the API server's log at -v=3.",
		Example: `  hindspan top audit.log
  hindspan top audit.log --by client,verb,resource --sort total
  hindspan top logs/ --since 1h --fail-on slo`,
	}
	flags := command.Flags()
	by := flags.StringSlice("by", nil, "make one table, grouped by these `keys`: "+strings.Join(top.KeyNames, ", "))
	sort := flags.String("sort", "requests", "with --by, order the rows by this `column`: "+strings.Join(top.SortNames, ", "))
	limit := flags.Int("limit", 0, "show this many `rows`, or all for 0 (default: 20 with --by, 3 without, and all in JSON)")
	choices(command, "by", top.KeyNames...)
	choices(command, "sort", top.SortNames...)
	failOn := addFailOnFlag(command, "exit 3 if a p99 misses Kubernetes' objective; the `word` is slo", "slo")
	in := a.newInput(command, false)
	in.addOutputFlags(command)
	command.RunE = in.runE(func(ctx context.Context) error {
		query, err := parseQuery(*by, *sort, flags.Changed("sort"), *limit)
		if err = cmp.Or(err, failOn.check()); err != nil {
			return job.UsageError{Err: err}
		}
		if !flags.Changed("limit") {
			query.Limit = top.UsualLimit
		}
		result, err := in.Top(ctx, query)
		if err != nil {
			return err
		}
		if failOn.value != "" && result.Requests == 0 {
			return errors.New("--fail-on slo: no log here has all requests, so the objectives could not be checked")
		}
		return failOn.gate(nil, len(result.Missed) > 0, "a p99 misses its objective")
	})
	return command
}

func parseQuery(by []string, sort string, hasSort bool, limit int) (q top.Query, err error) {
	q.Limit = limit
	switch q.By, err = top.ParseKeys(by); {
	case err != nil:
	case limit < 0:
		err = errors.New("--limit cannot be negative")
	case len(q.By) > 0:
		q.Sort, err = top.ParseSort(sort)
	case hasSort:
		err = errors.New("--sort needs --by")
	}
	return q, err
}
