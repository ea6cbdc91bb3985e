#!/usr/bin/env bash
# Runs the driver as a job, for sites that allow no long process on a login node.
# With the environment active, give it the arguments of `pbcm run`:
#
#   sbatch driver.sbatch study.py --store run.zarr --seed 1 --cluster slurm.yaml --workers 64
#
# Two minutes before its time is up, the driver cancels its workers. Submit it again to resume.
#SBATCH --job-name=pbcm-driver
#SBATCH --time=24:00:00
#SBATCH --cpus-per-task=2
#SBATCH --mem=4G
#SBATCH --signal=B:TERM@120
#SBATCH --output=pbcm-driver-%j.log

exec pbcm run "$@"
