package formats

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/base/terminal"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/semconv"
)

const (
	serviceWidth  = len("kube-apiserver ")
	durationWidth = len(" ~1234 ms ")
	// widest keeps a bar near its name on a very wide screen.
	widest = 160
	// deepest stops indenting where it would leave no room for the name.
	deepest = 12
)

// waterfall draws traces as text. Each span is a line, with a bar on the scale of its trace, and what it means goes below it.
type waterfall struct {
	out                io.Writer
	screen             terminal.Screen
	service, name, bar int
	text               strings.Builder
}

// newWaterfall returns a waterfall whose lines fit the screen.
func newWaterfall(out io.Writer, screen terminal.Screen) *waterfall {
	screen.Width = min(screen.Width, widest)
	p := &waterfall{out: out, screen: screen, bar: screen.Width / 5}
	if screen.Width >= 100 {
		p.service = serviceWidth
	}
	p.name = screen.Width - p.service - durationWidth - p.bar
	return p
}

// Export draws each trace in a message.
func (p *waterfall) Export(_ context.Context, traces ptrace.Traces) error {
	p.text.Reset()
	for _, root := range spantree.Build(traces) {
		p.heading(root)
		p.span(root, root, "", "")
		p.text.WriteByte('\n')
	}
	_, err := io.WriteString(p.out, p.text.String())
	return err
}

// Close has nothing to write, since each message is drawn at once.
func (p *waterfall) Close() error { return nil }

func (p *waterfall) line(style terminal.Style, text string) {
	p.text.WriteString(p.screen.Paint(style, terminal.Clip(terminal.Safe(text), p.screen.Width)) + "\n")
}

func (p *waterfall) heading(root *spantree.Node) {
	p.line(terminal.Bold, fmt.Sprintf("%s  trace %s", time.Unix(0, root.Start).UTC().Format("2006-01-02 15:04:05.000Z"), root.TraceID()))
	if root.IsOverview() {
		p.text.WriteString(terminal.Wrap("", terminal.Safe(root.Meaning()), p.screen.Width))
		return
	}
	details := []string{fmt.Sprintf("%s:%d", root.File(), root.Int(semconv.LogLine)), root.Client(), root.Object()}
	p.line(terminal.Dim, strings.Join(strings.FieldsFunc(strings.Join(details, "\x00"), func(r rune) bool { return r == 0 }), "  "))
}

// span draws n after lead, and its children after indent.
func (p *waterfall) span(root, n *spantree.Node, lead, indent string) {
	service, name := "", terminal.Safe(n.Name())
	if n.Parent == nil || n.Parent.Service != n.Service {
		service = terminal.Safe(n.Service)
		if p.service == 0 && n.Service != attr.APIServer {
			name = service + ": " + name
		}
	}
	if p.service > 0 {
		p.text.WriteString(p.screen.Paint(colourOf(n), terminal.Fit(service, p.service-1)) + " ")
	}
	length := fmt.Sprintf("%d ms", n.Duration()/1e6)
	if n.Duration() >= 10e9 {
		length = words.Duration(n.Duration())
	}
	if n.Bool(semconv.Estimated) {
		length = "~" + length
	}
	fmt.Fprintf(&p.text, "%s %*s %s\n", terminal.Fit(lead+name, p.name), durationWidth-2, length, p.screen.Paint(colourOf(n), p.drawBar(root, n)))
	below := indent + "  "
	if len(n.Children) > 0 {
		below = indent + "│ "
	}
	p.remarks(root, n, strings.Repeat(" ", p.service)+below)
	for i, child := range n.Children {
		branch, rail := "├ ", "│ "
		if i == len(n.Children)-1 {
			branch, rail = "└ ", "  "
		}
		if terminal.Width(indent) >= 2*deepest {
			rail = ""
		}
		p.span(root, child, indent+branch, indent+rail)
	}
}

func (p *waterfall) remarks(root, n *spantree.Node, lead string) {
	// A trace with children is explained by them.
	isCause := func(child *spantree.Node) bool { return child.Kind == semconv.KindCause }
	isLeaf := len(n.Children) == 0 || isCause(n.Children[0])
	speaksForItself := isLeaf || n.Kind == semconv.KindStep || n.Parent == nil
	meaning := n.Meaning()
	isNamedSo := meaning == n.Name() || slices.ContainsFunc(n.Children, func(child *spantree.Node) bool { return child.Name() == meaning })
	const oneIn = 10 // a smaller share of the trace is not worth a remark
	matters := n.Duration()*oneIn >= root.Duration()
	if meaning != "" && !isNamedSo && (n != root || !n.IsOverview()) && speaksForItself && matters {
		p.line(terminal.Dim, lead+"= "+meaning)
	}
	if evidence := n.Str(semconv.JoinEvidence); evidence != "" && evidence != semconv.JoinAuditID {
		p.line(terminal.Dim, lead+"joined by "+evidence)
	}
	if stalls := stallNames(n); stalls != "" {
		p.line(terminal.Yellow, lead+"waited through: "+stalls)
	}
	for _, remark := range linkRemarks {
		isSaidAlready := remark[0] == semconv.LinkStall && (n != root || len(n.Stalls()) > 0)
		if n.HasLink(remark[0]) && !isSaidAlready {
			p.line(terminal.Dim, lead+remark[1])
		}
	}
	failedAlike := func(child *spantree.Node) bool {
		return child.Failed() && child.Status().Message() == n.Status().Message()
	}
	if n.Failed() && !slices.ContainsFunc(n.Children, failedAlike) {
		p.line(terminal.Red, lead+"error: "+cmp.Or(n.Status().Message(), n.Str(attr.ErrorType)))
	}
}

// stallNames lists the stalls that a span waited through, each name once.
func stallNames(n *spantree.Node) string {
	var names []string
	for _, event := range n.Stalls() {
		if !slices.Contains(names, event.Name()) {
			names = append(names, event.Name())
		}
	}
	return strings.Join(names, ", ")
}

var linkRemarks = [][2]string{
	{semconv.LinkCandidate, "not joined: linked to the candidates that fit"},
	{semconv.LinkOutlived, "went on after its request had ended"},
	{semconv.LinkStall, "waited through a stall"},
}

func (p *waterfall) drawBar(root, n *spantree.Node) string {
	column := func(t int64) int {
		return min(max(int(float64(t-root.Start)/float64(max(root.Duration(), 1))*float64(p.bar)+0.5), 0), p.bar)
	}
	from, to := min(column(n.Start), p.bar-1), column(n.End)
	if to <= from {
		return strings.Repeat(" ", from) + "▏"
	}
	return strings.Repeat(" ", from) + strings.Repeat("█", to-from)
}

func colourOf(n *spantree.Node) terminal.Style {
	switch {
	case n.Failed():
		return terminal.Red
	case n.Kind == semconv.KindStall, n.Kind == semconv.KindCause:
		return terminal.Yellow
	case n.IsStorage():
		return terminal.Cyan
	}
	return terminal.Blue
}
