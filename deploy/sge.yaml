# Grid Engine jobs for:  pbcm run study.py --store run.zarr --cluster sge.yaml --workers 64
# Tested on a real one-node Grid Engine 8.1.9.
jobqueue:
  sge:
    name: pbcm
    cores: 8                    # of one job, which starts a worker on each
    memory: 8GB                 # of one job; --dry-run tells what a worker needs
    walltime: "02:00:00"        # in quotes; workers retire shortly before, and are replaced
    # Grid Engine is not told of cores and memory above. Ask for both, by your site's names.
    job-extra-directives: ["-pe smp 8"]
    resource-spec: mem_free=1G                # for each core; some sites say m_mem_free or h_vmem
    # queue: all.q
    # project: my-project

    # Lines that run before the workers. These start with the driver's own Python.
    job-script-prologue: []     # such as ["module load gcc"]
    log-directory: pbcm-logs

    # The nodes must reach the driver. By default it listens on the address of its host name.
    # interface: ib0            # a network that both have
    # scheduler-options:
    #   interface: eth1         # the driver's, if it has another name there

    # Where this run's TLS keys are kept; all nodes must see it. Default: the working folder.
    # shared-temp-directory: ~/scratch
