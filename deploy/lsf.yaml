# LSF jobs for:  pbcm run study.py --store run.zarr --cluster lsf.yaml --workers 64
# Tested with mock commands. It has not run a job on a real LSF.
jobqueue:
  lsf:
    name: pbcm
    cores: 8                    # of one job, which starts a worker on each
    memory: 8GB                 # of one job; --dry-run tells what a worker needs
    walltime: "02:00"           # hours:minutes, in quotes; workers retire shortly before
    lsf-units: mb               # your site's LSF_UNIT_FOR_LIMITS
    use-stdin: true             # submit as bsub < script
    # queue: normal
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
