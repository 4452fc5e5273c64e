"""The front ends: pages, command line and hosting. No ranking logic lives here."""
