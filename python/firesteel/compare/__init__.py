"""`firesteel compare`: runs a job on Firesteel and on Apache Spark, and compares each action.

Each run is a trial, in a process whose writes reach only a scratch folder: see sandbox.py.
"""
