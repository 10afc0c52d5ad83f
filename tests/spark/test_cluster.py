"""The cluster that these tests run on is what it should be."""

import ipaddress
import os

import psutil


def test_two_executor_processes_do_the_work(spark):
    def executor(_):
        return next(parent.pid for parent in psutil.Process().parents() if parent.name() == "java")

    executors = set(spark.sparkContext.parallelize(range(20), 20).map(executor).collect())
    assert len(executors) == 2 and os.getpid() not in executors
    assert all("CoarseGrainedExecutorBackend" in " ".join(psutil.Process(pid).cmdline()) for pid in executors)


def test_it_listens_on_loopback_alone_and_serves_no_page(spark):
    ours = psutil.Process(spark.sparkContext._gateway.proc.pid)
    ports = {
        (process.name(), connection.laddr)
        for process in [ours, *ours.children(recursive=True)]
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }
    addresses = [ipaddress.ip_address(address.ip) for _, address in ports]
    assert addresses and all((getattr(address, "ipv4_mapped", None) or address).is_loopback for address in addresses)
    threads = [thread.getName() for thread in spark._jvm.Thread.getAllStackTraces().keySet().toArray()]
    assert "main" in threads and not [name for name in threads if "acceptor" in name]  # Jetty's, one for each page.
