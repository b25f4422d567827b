package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flumec/flumec/cmd/flumec/internal/flumeng"
	"github.com/flumec/flumec/cmd/flumec/internal/origin"
	"github.com/flumec/flumec/runtime/value/flumeenv"
)

// How often Flume looks for edits.
const (
	pollFiles = 30 * time.Second
	pollWeb   = 300 * time.Second
)

// ngFlags is the flags of flume-ng agent.
type ngFlags struct {
	in                         input
	conf, classpath, backupDir string
	pluginsPath                string
	files, uris                []string
	user, password             string
	zooKeeper, basePath        string
	pollSeconds                uint32
	noReload, dryRun           bool
}

func agentCommand() *cobra.Command {
	var f ngFlags
	cmd := &cobra.Command{
		Use:     "agent -n NAME -f FILE [-- AGENT FLAGS]",
		Aliases: []string{"node"},
		Short:   "Stand in for flume-ng agent: build, run, and reload on edits",
		Long: "Agent takes the flags of flume-ng agent, so a start script needs one word changed. Long flags\n" +
			"may have one dash, and the JVM's flags are accepted. It needs Go on this host.",
		Example: "  flumec agent --conf conf -f conf/flume.conf -n a1 -Xmx1g -Dflume.monitoring.type=http\n" +
			"  flumec agent -n a1 -z zk1:2181,zk2:2181 -p /flume",
		DisableFlagParsing: true,
		RunE:               work(f.run),
	}
	f.in.register(cmd)
	f.in.registerMetrics(cmd)
	cmd.Args = cobra.ArbitraryArgs
	flags := cmd.Flags()
	flags.StringVarP(&f.conf, "conf", "c", "", "the `folder` of flume-env.sh and flume.opts")
	flags.StringArrayVarP(&f.files, "conf-file", "f", nil, "a properties `file`; later ones override earlier ones")
	flags.StringArrayVarP(&f.uris, "conf-uri", "u", nil, "a file:, classpath:, http: or https: `URI`, in place of -f")
	flags.StringVar(&f.user, "conf-user", "", "the `name` to log in to a URI with; also -user")
	flags.StringVar(&f.password, "conf-password", "", "that user's `password`; also -pwd")
	flags.StringVarP(&f.zooKeeper, "zkConnString", "z", "", "the ZooKeeper `servers` that hold the configuration")
	flags.StringVarP(&f.basePath, "zkBasePath", "p", "/flume", "the `node` above the agent's in ZooKeeper")
	flags.BoolVar(&f.noReload, "no-reload-conf", false, "do not reload when the configuration changes")
	flags.Uint32VarP(&f.pollSeconds, "poll-interval", "i", 0, "the `seconds` between looks for edits (default 30, or 300 over HTTP)")
	flags.StringVarP(&f.backupDir, "backup-directory", "b", "", "a `folder` for a copy to start from when the configuration cannot be read")
	flags.StringVarP(&f.classpath, "classpath", "C", "", "`entries` with jars, classpath: URIs and Hadoop's XML")
	flags.BoolVarP(&f.dryRun, "dryrun", "d", false, "build the agent and print its command, but do not run it")
	flags.StringVar(&f.pluginsPath, "plugins-path", "", "`folders` of Java plug-ins, in place of Flume's plugins.d")
	flags.StringP("auth-provider", "a", "", "")
	flags.String("conf-provider", "", "")
	for _, name := range []string{"auth-provider", "conf-provider"} {
		flags.Lookup(name).Hidden = true
	}
	return cmd
}

func (f *ngFlags) run(cmd *cobra.Command, args []string) error {
	ctx, flags := cmd.Context(), cmd.Flags()
	jvmFlags, err := flumeng.Parse(flags, args)
	if err != nil {
		return usageError{err}
	}
	if help, _ := flags.GetBool("help"); help {
		return cmd.Help()
	}
	if flags.NArg() > 0 && flags.ArgsLenAtDash() != 0 {
		return usagef("unexpected argument %q; name a properties file with -f", flags.Arg(0))
	}
	classpath, err := f.enterEnvironment(cmd)
	if err != nil {
		return err
	}
	for _, name := range []string{"auth-provider", "conf-provider"} {
		if flags.Changed(name) {
			return usagef("--%s names a Java class, which flumec cannot run; fetch the configuration yourself, and name it with -f", name)
		}
	}
	jars, optional := flumeng.Jars(f.conf, classpath, f.pluginsPath)
	f.in.jars = append(f.in.jars, jars...)
	f.in.optionalJars = optional

	l := launch{in: &f.in, cmd: cmd, dir: f.conf, args: append(f.in.defines(), flags.Args()...), reload: !f.noReload}
	if path := flumeng.LibraryPath(f.conf, f.pluginsPath); path != "" {
		// It comes first, so that the user's own -D wins.
		l.args = append([]string{"-Djava.library.path=" + path}, l.args...)
	}
	for _, flag := range jvmFlags {
		if kind, _, _ := strings.Cut(flag, ":"); !strings.HasPrefix(flag, "-X") {
			l.needJava = append(l.needJava, kind)
		}
	}
	if f.pluginsPath != "" {
		l.needJava = append(l.needJava, "--plugins-path")
	}
	inherited, err := flumeenv.JavaOptions(jvmFlags)
	if err != nil {
		return err
	}
	f.in.properties = append(inherited, f.in.properties...)
	if err := f.findConfiguration(ctx, &l, classpath); err != nil {
		return err
	}
	files, err := l.set.Read(ctx)
	if err != nil && l.backup != nil {
		l.logf("%v; starting from the copy in %s", err, f.backupDir)
		files, err = l.backup.Read(ctx, l.set)
	}
	if err != nil {
		return err
	}
	if !f.dryRun {
		return l.run(files)
	}

	l.backup = nil
	program, err := l.compile(ctx, files)
	if err != nil {
		return err
	}
	binary, err := build(ctx, program)
	if err == nil {
		fmt.Fprintln(cmd.OutOrStdout(), strings.Join(append([]string{binary}, l.args...), " "))
	}
	return err
}

// enterEnvironment applies flume-env.sh and flume.opts, and returns the classpath.
func (f *ngFlags) enterEnvironment(cmd *cobra.Command) ([]string, error) {
	if f.conf != "" {
		if err := flumeenv.Source(cmd.Context(), f.conf, cmd.ErrOrStderr()); err != nil {
			return nil, err
		}
	}
	opts := []string{"/etc/flume/flume.opts"}
	if f.conf != "" {
		opts = append(opts, filepath.Join(f.conf, "flume.opts"))
	}
	classpath := flumeenv.Classpath(f.conf, f.classpath)
	return classpath, errors.Join(flumeng.Fill(cmd.Flags(), opts...), flumeenv.Export(classpath))
}

// findConfiguration chooses as Flume does: ZooKeeper, else the URIs, else the files.
func (f *ngFlags) findConfiguration(ctx context.Context, l *launch, classpath []string) (err error) {
	name, interval := f.in.options.Agent, time.Duration(f.pollSeconds)*time.Second
	if name == "" && (f.zooKeeper != "" || f.backupDir != "") {
		return usagef("name the agent with -n")
	}
	if f.backupDir != "" {
		l.backup = &origin.Backup{Dir: f.backupDir, Agent: name}
	}
	switch {
	case f.zooKeeper != "":
		if len(f.files)+len(f.uris) > 0 {
			l.logf("-f and -u have no effect beside -z, as in Flume")
		}
		l.set, err = origin.ZooKeeper(ctx, f.zooKeeper, f.basePath+"/"+name, cmp.Or(interval, pollFiles))
		return err
	case len(f.uris) > 0:
		if len(f.files) > 0 {
			l.logf("-f has no effect beside -u, as in Flume")
		}
		if slices.ContainsFunc(f.uris, func(uri string) bool { return strings.HasPrefix(strings.ToLower(uri), "http") }) {
			interval = cmp.Or(interval, pollWeb)
		}
		var user *url.Userinfo
		if f.user != "" {
			user = url.UserPassword(f.user, f.password)
		}
		l.set.Interval = cmp.Or(interval, pollFiles)
		for _, uri := range f.uris {
			from, err := origin.URI(uri, user, classpath)
			if err != nil {
				return err
			}
			l.set.Origins = append(l.set.Origins, from)
		}
	case len(f.files) > 0:
		l.set, l.dir = origin.Files(f.files, cmp.Or(interval, pollFiles)), filepath.Dir(f.files[0])
	default:
		return usagef("name the configuration with -f, -u or -z")
	}
	return nil
}
