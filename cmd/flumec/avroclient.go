package main

import (
	"fmt"
	"net"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/flumec/flumec/cmd/flumec/internal/avroclient"
	"github.com/flumec/flumec/runtime/client"
)

func avroClientCommand() *cobra.Command {
	var (
		host, rpcProps, headerFile, file, dir string
		port                                  uint16
		defines                               []string
	)
	cmd := &cobra.Command{
		Use:   "avro-client",
		Short: "Send lines of text to an avro source",
		Long: "Avro-client sends each line of a file, a folder or standard input as an event.\n" +
			"It takes the flags of flume-ng avro-client, and exits 1 unless every line arrived.",
		Example: "  flumec avro-client -H localhost -p 4545 -F app.log",
		Args:    cobra.NoArgs,
		RunE: work(func(cmd *cobra.Command, _ []string) (err error) {
			config := client.Config{Hosts: []string{net.JoinHostPort(host, strconv.Itoa(int(port)))}, BatchSize: avroclient.BatchSize}
			switch {
			case rpcProps != "":
				config, err = avroclient.ReadConfig(rpcProps, defines, cmd.ErrOrStderr())
			case host == "" || port == 0:
				err = usagef("give --host and --port, or --rpcProps")
			}
			if err != nil {
				return err
			}
			sender, err := avroclient.New(config, headerFile)
			if err != nil {
				return err
			}
			defer sender.Close()
			switch {
			case dir != "":
				err = sender.Dir(cmd.Context(), dir)
			case file != "":
				err = sender.File(cmd.Context(), file)
			default:
				err = sender.Stream(cmd.Context(), cmd.InOrStdin())
			}
			if err != nil {
				return fmt.Errorf("stopped after %d events: %w", sender.Sent, err)
			}
			return nil
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&host, "host", "H", "", "the host of the avro source")
	flags.Uint16VarP(&port, "port", "p", 0, "the port of the avro source")
	flags.StringVarP(&rpcProps, "rpcProps", "P", "", "a `file` with the settings of Flume's RPC client, in place of --host and --port")
	flags.StringVarP(&file, "filename", "F", "", "the `file` to send (default standard input)")
	flags.StringVar(&dir, "dirname", "", "a `folder` whose files to send, and then rename to NAME.COMPLETED")
	flags.StringVarP(&headerFile, "headerFile", "R", "", "a properties `file` of headers for every event")
	flags.StringArrayVarP(&defines, "define", "D", nil, "a property as `name=value`, such as javax.net.ssl.trustStore")
	// These are for flume-ng's JVM, and scripts still pass them.
	for _, launcher := range [][2]string{{"conf", "c"}, {"classpath", "C"}, {"plugins-path", ""}, {"jvm", "X"}} {
		flags.StringArrayP(launcher[0], launcher[1], nil, "")
		flags.Lookup(launcher[0]).Hidden = true
	}
	cmd.MarkFlagsMutuallyExclusive("filename", "dirname")
	return cmd
}
